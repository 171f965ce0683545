"""Times how a run answers to Stop and Cancel, through a real server: python -m benchmarks.stopping [SITE]

With no file, it uses the generator's mixed campus. Each is tried at several moments after the run's first plan. A stop
is over when the checked plan is stored, and a cancel when the solver's process has ended.
"""

import argparse
import tempfile
import time
from pathlib import Path

from inventory.generator.synthetic import synthetic_site
from inventory.intake import load_site
from tests.operations.faults import has_ended, solver_of
from tests.server import Server, wait_for

MOMENTS = (0, 5, 20)


def measure(server: Server, scenario: int, action: str, after: float) -> tuple[float, float]:
    """Seconds from queueing a run to its first plan, and from the action to its end."""
    began = time.perf_counter()
    run = server.start_run(scenario=scenario, time_limit=60)
    server.wait_for_run(run, until=lambda state: state["gpus"], longest_pause=0.1)
    first_plan, solver = time.perf_counter() - began, solver_of(server, run)
    time.sleep(after)
    began = time.perf_counter()
    server.api("POST", f"runs/{run}/{action}/").raise_for_status()
    ended = server.wait_for_run(run, longest_pause=0.1)
    wait_for(lambda: has_ended(solver))
    if ended["state"] != {"stop": "done", "cancel": "cancelled"}[action]:
        raise SystemExit(f"After a {action}, the run is {ended['state']}.")
    return first_plan, time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", nargs="?", type=Path)
    arguments = parser.parse_args()
    document = load_site(arguments.site) if arguments.site else synthetic_site("campus", "mixed")
    print("| Action | Seconds after the first plan | First plan s | Over in s |\n|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        scenario = server.import_site(document)["scenario"]
        for action in ("cancel", "stop"):
            for after in MOMENTS:
                first_plan, seconds = measure(server, scenario, action, after)
                print(f"| {action} | {after} | {first_plan:.1f} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
