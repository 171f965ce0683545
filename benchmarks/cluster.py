"""Times the fabric with its cable list, and the replay of the demo's jobs: python -m benchmarks.cluster

Planning the racks is not timed. The fabric's time runs from a plan's racks to the cable list as CSV.
"""

import argparse
import math
import time
from collections.abc import Callable
from typing import Any, TypeVar

from inventory.generator.demos import DEMOS
from inventory.generator.halls import HallDesign, assemble, wire_hall
from inventory.sitefile.catalogue import DEFAULT_BUILD
from inventory.sitefile.fields import Document
from inventory.sitefile.validation import validate
from planner.exports.csv_tables import table_csv
from planner.planning.answering import answer, review
from planner.planning.questions import Question, planning_document

GPUS_IN_A_HALL = 6144

T = TypeVar("T")


def campus(gpus: int, kind: str) -> Document:
    """Halls like the demo's, eight abreast."""
    names = [f"Hall {number + 1}" for number in range(math.ceil(gpus / GPUS_IN_A_HALL))]
    shape: dict[str, Any] = {
        "rows": 18,
        "positions_per_row": 28,
        "rows_per_pod": 9,
        "gpus_per_pod": GPUS_IN_A_HALL // 2,
    }
    halls = [
        wire_hall(HallDesign(name=name, power_kw=12_000, air_kw=12_000, topology="4-make-3", **shape)) for name in names
    ]
    scenario = {"builds": [DEFAULT_BUILD | {"min_servers": 2, "supply": gpus // 8}], "fabric": {"kind": kind}}
    site = assemble("Campus", halls, scenario=scenario)
    for number, hall in enumerate(site["halls"]):
        hall |= {"x_m": number % 8 * 30, "y_m": number // 8 * 60}
    return validate(site)


def timed(work: Callable[[], T]) -> tuple[T, str]:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, f"{time.perf_counter() - wall:.2f} s ({time.process_time() - cpu:.2f} s CPU)"


def measure_fabric(gpus: int, kind: str, time_limit: float) -> None:
    document = planning_document(campus(gpus, kind))
    racks = answer(Question("plan", document, time_limit))["racks"]

    def design_and_list() -> tuple[Document, bytes]:
        plan = review(document, {"racks": racks})
        return plan, table_csv(document, plan, "cables")

    (plan, cables), seconds = timed(design_and_list)
    switches, lines = sum(plan["fabric"]["switches"].values()), cables.count(b"\n") - 1
    print(f"{kind:<11}{plan['gpus']:>9,} GPUs{switches:>8,} switches{lines:>11,} cables   {seconds}", flush=True)


def measure_replay(time_limit: float) -> None:
    document = planning_document(DEMOS["grand-teton-24k"].make())
    plan = answer(Question("plan", document, time_limit))
    replay, seconds = timed(lambda: answer(Question("replay", document, time_limit, plan)))
    print(f"replay     {plan['gpus']:>9,} GPUs, {replay['runs']} runs of {replay['days']} days   {seconds}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpus", type=int, nargs="+", default=[25_000, 250_000])
    parser.add_argument("--time-limit", type=float, default=60, help="seconds for each plan")
    arguments = parser.parse_args()
    for gpus in arguments.gpus:
        for kind in ("infiniband", "roce"):
            measure_fabric(gpus, kind, arguments.time_limit)
    measure_replay(arguments.time_limit)


if __name__ == "__main__":
    main()
