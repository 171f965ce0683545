"""Times hand edits of a planned site: python -m benchmarks.editing [SITE]

With no file, it uses the generator's campus. An edit is timed twice: its check alone, and its whole request, from the
session to the redrawn floor. The edits are seeded moves, additions, removals and changes of a rack's servers.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest import mock

from inventory.generator.synthetic import synthetic_site
from inventory.intake import load_site
from inventory.sitefile.fields import Document

Timing = tuple[float, float]


def timed(work: Callable[[], object]) -> Timing:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def show(name: str, timings: list[Timing]) -> None:
    wall, cpu = (sorted(1000 * seconds for seconds in column) for column in zip(*timings, strict=True))
    line = f"  {name:<24}{statistics.median(wall):8.0f} ms ({statistics.median(cpu):.0f} ms CPU)"
    print(line + (f", slowest {wall[-1]:.0f} ms ({cpu[-1]:.0f} ms CPU)" if len(timings) > 1 else ""))


def planned_run(site: Document, user: Any, time_limit: float) -> Any:
    from planner.runs import execution, service
    from planner.sites import importing

    scenario = importing.apply(site).scenario
    assert scenario
    run = service.start_plan(user, scenario, time_limit=time_limit)
    execution.execute(run.pk)
    run.refresh_from_db()
    assert run.gpus, run.error or "The plan is empty."
    return run


def random_edit(dice: random.Random, edited: Any) -> dict[str, Any]:
    rack = dice.choice(
        [rack for rack in edited.base.recheck.plan.racks if rack.build and rack.place not in edited.changes]
    )
    vacant = [
        place
        for place in edited.problem.positions
        if place.hall == rack.place.hall and not (edited.new_rack_at(place) or edited.existing_rack_at(place))
    ]
    here, there = rack.place._asdict(), dice.choice(vacant) if vacant else None
    edits = [here | {"action": "remove"}, here | {"action": "refill", "servers": rack.servers + 1}]
    if there:
        edits.append(here | {"action": "move", "to_row": there.row, "to_number": there.number})
        edits.append(there._asdict() | {"action": "add", "contents": f"build:{rack.build}", "servers": rack.servers})
    return dice.choice(edits)


def measure(site: Document, time_limit: float, edits: int) -> None:
    from django.contrib.auth.models import User
    from django.test import Client

    from planner.decisions.approvals import service as approvals
    from planner.decisions.drafts.service import draft_of, edited_plan_of

    user, client, dice = User.objects.create_superuser("benchmark"), Client(SERVER_NAME="localhost"), random.Random(1)
    client.force_login(user)
    run = planned_run(site, user, time_limit)
    print(f"{run.site}: {run.gpus:,} new GPUs")

    def request(method: str, path: str, status: int = 200, **fields: Any) -> None:
        assert getattr(client, method)(f"/runs/{run.pk}/{path}", fields).status_code == status, path

    request("get", "limits/")
    show("open the editor, first", [timed(partial(request, "get", "draft/"))])
    show("open it again", [timed(partial(request, "get", "draft/")) for _ in range(3)])
    show("getting ready to check", [timed(partial(request, "get", "draft/position/", 204, ready=1))])
    requests, checks, draft = [], [], draft_of(run)
    for _ in range(edits):
        # Every edit is kept, so the last is checked together with all before it.
        fields = random_edit(dice, edited_plan_of(run, draft)) | {"revision": draft.revision, "anyway": 1}
        requests.append(timed(partial(request, "post", "draft/edit/", **fields)))
        draft = draft_of(run)
        checks.append(timed(edited_plan_of(run, draft).faults))
    assert draft.done == edits
    show("check an edit", checks)
    show("whole request", requests)
    digest, held, locked = approvals.check(run).digest, list[Timing](), approvals.locked

    @contextmanager
    def timed_lock(*arguments: Any) -> Iterator[Any]:
        wall, cpu = time.perf_counter(), time.process_time()
        with locked(*arguments) as site:
            yield site
        held.append((time.perf_counter() - wall, time.process_time() - cpu))

    with mock.patch.object(approvals, "locked", timed_lock):
        show("approve", [timed(partial(request, "post", "approval/", 302, acknowledged=digest))])
    show("of which under the lock", held)
    show("withdraw", [timed(partial(request, "post", "approval/withdraw/", 302))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", nargs="?", type=Path)
    parser.add_argument("--time-limit", type=float, default=5, help="seconds for the plan")
    parser.add_argument("--edits", type=int, default=50)
    arguments = parser.parse_args()
    site = load_site(arguments.site) if arguments.site else synthetic_site("campus")
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith("HALLPLAN_")]:
            del os.environ[name]
        os.environ.update(HALLPLAN_DATA=folder, DJANGO_SETTINGS_MODULE="planner.settings")
        import_module("planner.wsgi")
        from django.core.management import call_command

        call_command("migrate", verbosity=0)
        measure(site, arguments.time_limit, arguments.edits)


if __name__ == "__main__":
    main()
