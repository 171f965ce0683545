from tests.runs.conftest import done, queued, scenario, work

__all__ = ["done", "queued", "scenario", "work"]
