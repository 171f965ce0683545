"""Runs `hallplan plan` beside first fit and the textbook model, and prints GPUs, bound, time and memory.

    python -m benchmarks.planning [SITE.json ...] [--methods hallplan first-fit cbc highs] [--judge PROGRAM]

With no sites it uses the generator's: a hall, a building and a campus of each kind. Each run is one process, timed from
its start to its end, and one runs at a time. Every plan is checked again, and by `PROGRAM SITE PLAN` if one is given.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

from inventory.generator.synthetic import KINDS, SIZES, synthetic_site
from inventory.intake import load_site
from inventory.sitefile.resolution import resolve
from optimizer.checking.check import find_faults
from optimizer.site.reading import read_plan, read_problem

METHODS = ("hallplan", "first-fit", "cbc", "highs")
# A baseline that overruns its time limit so many times is ended, and has no plan.
OVERRUN = 2


class Result(NamedTuple):
    site: str
    positions: int
    method: str
    plan: dict[str, Any] | None
    seconds: float
    megabytes: float


def time_limit(positions: int) -> int:
    return 10 if positions <= 1_000 else 30 if positions <= 10_000 else 60


def run(command: list[str], limit: float) -> tuple[float, float]:
    """Seconds, and the peak memory of the largest process."""
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
    timer = threading.Timer(limit * OVERRUN, os.killpg, (process.pid, signal.SIGKILL))
    timer.start()
    _, process.returncode, usage = os.wait4(process.pid, 0)
    timer.cancel()
    return time.perf_counter() - began, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(site: Path, methods: list[str], judge: str | None, folder: Path, limit: float | None) -> list[Result]:
    problem, results = read_problem(resolve(load_site(site))), []
    limit = limit or time_limit(len(problem.positions))
    for method in methods:
        out = folder / f"{site.stem}.{method}.plan.json"
        command = [sys.executable, "-m", "benchmarks.textbook", method, str(site), str(out), str(limit)]
        if method == "hallplan":
            command = [
                sys.executable,
                "-m",
                "planner",
                "plan",
                str(site),
                "--out",
                str(out),
                "--time-limit",
                str(limit),
            ]
        seconds, megabytes = run(command, max(limit, 10))
        plan = json.loads(out.read_text()) if out.exists() else None
        if plan and (faults := find_faults(problem, read_plan(plan))):
            if method == "hallplan":
                sys.exit(f"The plan of {site.stem} is broken. {faults[0].sentence}")
            plan = None
        if plan and judge:
            subprocess.run([sys.executable, judge, site, out], check=True, stdout=subprocess.DEVNULL)
        results.append(Result(site.stem, len(problem.positions), method, plan, seconds, megabytes))
        print(row(results[-1]), flush=True)
    return results


def row(result: Result) -> str:
    gpus, bound = (result.plan["gpus"], result.plan["bound"]) if result.plan else (None, None)
    figures = ["none" if gpus is None else f"{gpus:,}", f"{bound:,}" if bound else ""]
    gap = f"{1 - gpus / bound:.2%}" if bound else ""
    cells = [result.site, result.method, *figures, gap, f"{result.seconds:.1f}", f"{result.megabytes:,.0f}"]
    return f"| {' | '.join(cells)} |"


def print_growth(results: list[Result]) -> None:
    """First fit reads, merges, fills and writes without a time limit, so it shows how the fixed work grows."""
    print("\n| Positions | First plan s | Hallplan MB |\n|---:|---:|---:|")
    for positions in sorted({result.positions for result in results}):
        alike = [result for result in results if result.positions == positions]
        first = max((f"{r.seconds:6.1f}" for r in alike if r.method == "first-fit"), default="")
        memory = max((f"{r.megabytes:6.0f}" for r in alike if r.method == "hallplan"), default="")
        print(f"| {positions:,} | {first.strip()} | {memory.strip()} |")


def generated(folder: Path, seed: int) -> list[Path]:
    paths = []
    for size in SIZES:
        for kind in KINDS:
            site = synthetic_site(size, kind, seed)
            paths.append(folder / f"{site['site']}.json")
            paths[-1].write_text(json.dumps(site))
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sites", nargs="*", type=Path)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--judge", help="a Python program that exits 0 on a valid plan")
    parser.add_argument("--seed", type=int, default=0, help="of the generated sites")
    parser.add_argument("--time-limit", type=float, help="in place of 10, 30 or 60 seconds by size")
    arguments = parser.parse_args()
    print("| Site | Method | GPUs | Bound | Gap | Seconds | Peak MB |\n|---|---|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as name:
        sites = arguments.sites or generated(Path(name), arguments.seed)
        each = (measure(site, arguments.methods, arguments.judge, Path(name), arguments.time_limit) for site in sites)
        print_growth([result for results in each for result in results])


if __name__ == "__main__":
    main()
