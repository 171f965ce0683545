"""Runs `hallplan plan` on the generator's sites, and prints the median and the worst of several seeds.

    python -m benchmarks.planning [SITE.json ...] [--sizes hall] [--kinds mixed breakers] [--share 0.25] [--busy]

Each run is one process, timed from its start to its end, and one runs at a time. Every plan is checked again, and by
`--judge PROGRAM` if one is given. A roadmap's gap is in GPU-days, and its gain is over planning one period at a time.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from inventory.generator.shapes import SHAPES, shaped_site
from inventory.generator.synthetic import KINDS, SIZES, synthetic_site
from inventory.intake import load_site
from inventory.sitefile.fields import Document
from inventory.sitefile.resolution import resolve
from optimizer.checking.check import find_faults
from optimizer.search.clock import cores
from optimizer.site.problem import Problem
from optimizer.site.reading import read_plan, read_problem

HEADS = ("Limit s", "Median gap", "Worst gap", "Gain", "Longest s", "Peak MB")


class Result(NamedTuple):
    limit: float
    gap: float  # 1 if there is no bound
    gain: float  # over first fit
    seconds: float
    megabytes: float


def usual_limit(problem: Problem) -> int:
    positions = len(problem.positions)
    return (10 if positions <= 1_000 else 30 if positions <= 10_000 else 60) * (2 if problem.earlier else 1)


def measure(document: Document, share: float, judge: str | None) -> Result:
    problem = read_problem(resolve(document))
    limit = int(usual_limit(problem) * share)
    with tempfile.TemporaryDirectory() as folder:
        site, out = Path(folder, "site.json"), Path(folder, "plan.json")
        site.write_text(json.dumps(document))
        command = [sys.executable, "-m", "planner", "plan", site, "--out", out, "--time-limit", str(limit)]
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            usage = os.wait4(process.pid, 0)[2]
        seconds, plan = time.perf_counter() - began, json.loads(out.read_text())
        if faults := find_faults(problem, read_plan(plan)):
            sys.exit(f"The plan of {document['site']} is broken. {faults[0].sentence}")
        if judge:
            subprocess.run([sys.executable, judge, site, out], check=True, stdout=subprocess.DEVNULL)
    value, plain = plan["objective"]["value"], (plan.get("in_turn") or {}).get("value", plan["first_fit_gpus"])
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Result(limit, 1 if plan["gap"] is None else plan["gap"], value / max(1, plain) - 1, seconds, megabytes)


def row(name: str, results: list[Result]) -> str:
    limits, gaps, gains, seconds, megabytes = zip(*results, strict=True)
    shares = f"{statistics.median(gaps):.2%} | {max(gaps):.2%} | {statistics.median(gains):.0%}"
    return f"| {name} | {limits[0]} | {shares} | {max(seconds):.1f} | {max(megabytes):,.0f} |"


def generated(sizes: list[str], kinds: list[str]) -> Iterator[tuple[str, Callable[[int], Document]]]:
    for kind in kinds:
        if kind in SHAPES:
            yield kind, partial(shaped_site, kind)
        else:
            yield from ((f"{size}, {kind}", partial(synthetic_site, size, kind)) for size in sizes)


@contextmanager
def other_work(processes: int) -> Iterator[None]:
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(processes)]
    try:
        yield
    finally:
        for process in others:
            process.kill()
            process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sites", nargs="*", type=Path, help="in place of the generator's, once each")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES), help="a shape has its own size")
    parser.add_argument("--kinds", nargs="+", choices=[*KINDS, *SHAPES], default=[*KINDS, *SHAPES])
    parser.add_argument("--seeds", nargs="+", type=int, default=[11, 12, 13], help="of the generated sites")
    parser.add_argument("--share", type=float, default=1, help="of 10, 30 or 60 s by size, or twice that for a roadmap")
    parser.add_argument("--busy", action="store_true", help="with another process spinning for each core")
    parser.add_argument("--judge", help="a Python program that is given SITE PLAN, and exits 0 on a valid plan")
    arguments = parser.parse_args()
    run = partial(measure, share=arguments.share, judge=arguments.judge)
    print(f"| Site | {' | '.join(HEADS)} |\n|---|{'---:|' * len(HEADS)}")
    with other_work(cores() if arguments.busy else 0):
        for path in arguments.sites:
            print(row(path.stem, [run(load_site(path))]), flush=True)
        for name, make in () if arguments.sites else generated(arguments.sizes, arguments.kinds):
            print(row(name, [run(make(seed)) for seed in arguments.seeds]), flush=True)


if __name__ == "__main__":
    main()
