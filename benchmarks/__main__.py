"""Measures every figure of docs/benchmarks.md: scripts/benchmark [PART ...]"""

import argparse
import shlex
import subprocess
import sys

USUAL = "--kinds plain mixed moves"
SHAPES = "--kinds breakers small-halls twelve-builds 100k-positions"
PARTS = {
    "usual": [f"planning {USUAL}", f"planning {SHAPES}"],
    "early": [f"planning {USUAL} --share 0.25"],
    "busy": ["planning --kinds mixed twelve-builds --seeds 11 --busy"],
    "format-2": ["planning --kinds lineups stretch roadmap --seeds 11"],
    "curves": ["curves"],
    "pages": ["pages", "pages --cold", "editing", "stopping"],
    "files": ["spreadsheets", "importing", "layout"],
    "daily": ["requests", "portfolio", "readings"],
    "cluster": ["cluster"],
    "users": ["load", "load on PostgreSQL"],
}

parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}. By default, all.")
parts = parser.parse_args().parts or list(PARTS)
if unknown := set(parts) - set(PARTS):
    parser.error(f"There is no part {min(unknown)}. The parts are {', '.join(PARTS)}.")
for job in (job for part in parts for job in PARTS[part]):
    print(f"\n## {job}\n", flush=True)
    words, on_postgresql, _ = job.partition(" on PostgreSQL")
    before = ["env", "POSTGRES_OPTIONS=", "scripts/with-postgresql"] if on_postgresql else []
    subprocess.run([*before, sys.executable, "-m", *shlex.split(f"benchmarks.{words}")], check=True)
