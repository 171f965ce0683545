"""Runs `hallplan plan` beside first fit and the textbook model, and prints GPUs, bound, time and memory.

    python -m benchmarks.planning [SITE.json ...] [--sizes hall] [--kinds roadmap breakers] [--methods hallplan highs]

With no sites it uses the generator's: each kind at each size, and each shape. Each run is one process, timed from its
start to its end, and one runs at a time. Every plan is checked again, and by `--judge PROGRAM` if one is given. The
other methods know only format 1. A roadmap is given in GPU-days, beside the plan that is made one period at a time.
"""

import argparse
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from inventory.generator.shapes import SHAPES, shaped_site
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


def time_limit(positions: int, *, roadmap: bool = False) -> int:
    return (10 if positions <= 1_000 else 30 if positions <= 10_000 else 60) * (2 if roadmap else 1)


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
    document = load_site(site)
    problem, results = read_problem(resolve(document)), []
    limit = limit or time_limit(len(problem.positions), roadmap="periods" in document["scenario"])
    for method in (each for each in methods if each == "hallplan" or document["format"] == 1):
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
    plan = result.plan or {}
    over_time = "gpu_days" in plan
    value, bound = map(plan.get, ("gpu_days", "gpu_days_bound") if over_time else ("gpus", "bound"))
    figures = ["none" if value is None else f"{value:,}{' GPU-days' * over_time}", f"{bound:,}" if bound else ""]
    gap = f"{1 - value / bound:.2%}" if value is not None and bound else ""
    lines = [[result.site, result.method, *figures, gap, f"{result.seconds:.1f}", f"{result.megabytes:,.0f}"]]
    if in_turn := plan.get("in_turn"):
        method = "period by period" + ("" if in_turn["settled"] else " (cut short)")
        lines.append([result.site, method, f"{in_turn['value']:,} GPU-days", "", "", "", ""])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def print_growth(results: list[Result]) -> None:
    """First fit reads, merges, fills and writes without a time limit, so it shows how the fixed work grows."""
    print("\n| Positions | First plan s | Hallplan MB |\n|---:|---:|---:|")
    for positions in sorted({result.positions for result in results}):
        alike = [result for result in results if result.positions == positions]
        first = max((f"{r.seconds:6.1f}" for r in alike if r.method == "first-fit"), default="")
        memory = max((f"{r.megabytes:6.0f}" for r in alike if r.method == "hallplan"), default="")
        print(f"| {positions:,} | {first.strip()} | {memory.strip()} |")


def generated(folder: Path, sizes: list[str], kinds: list[str], seed: int) -> Iterator[Path]:
    sized = (synthetic_site(size, kind, seed) for size in sizes for kind in kinds if kind in KINDS)
    for site in itertools.chain(sized, (shaped_site(kind, seed) for kind in kinds if kind in SHAPES)):
        path = folder / f"{site['site']}.json"
        path.write_text(json.dumps(site))
        yield path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sites", nargs="*", type=Path)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES), help="a shape has its own size")
    parser.add_argument("--kinds", nargs="+", choices=[*KINDS, *SHAPES], default=[*KINDS, *SHAPES])
    parser.add_argument("--judge", help="a Python program that is given SITE PLAN, and exits 0 on a valid plan")
    parser.add_argument("--seed", type=int, default=0, help="of the generated sites")
    parser.add_argument(
        "--time-limit", type=float, help="in place of 10, 30 or 60 seconds by size, or twice that for a roadmap"
    )
    arguments = parser.parse_args()
    print("| Site | Method | GPUs | Bound | Gap | Seconds | Peak MB |\n|---|---|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as name:
        sites = arguments.sites or generated(Path(name), arguments.sizes, arguments.kinds, arguments.seed)
        each = (measure(site, arguments.methods, arguments.judge, Path(name), arguments.time_limit) for site in sites)
        print_growth([result for results in each for result in results])


if __name__ == "__main__":
    main()
