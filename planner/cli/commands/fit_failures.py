"""Fit failure rates, with confidence intervals, to an incident log.

Prints JSON. Each mode's name, rate and repair_hours make a record of a scenario's failure_modes.
"""

import argparse
import json
from pathlib import Path

from inventory.sitefile.sizes import MAX_NUMBER
from planner.cli.errors import CommandError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="CSV", type=Path, help="a column mode, and optionally count and repair_hours")
    parser.add_argument("--gpus", type=int, required=True, help="the GPUs that were running")
    parser.add_argument("--days", type=float, required=True, help="the days that the log covers")
    parser.add_argument("--confidence", type=float, default=0.95, help="of the intervals (default: %(default)s)")
    parser.add_argument("--count-column", metavar="HEADER", help="the column that counts incidents, or none")
    parser.add_argument("--date-order", choices=("day-first", "month-first"), help="of a date such as 03/04/2026")


def run(arguments: argparse.Namespace) -> int:
    from inventory.files.model import SourceFile
    from planner.planning.incidents.fitting import MOST_BYTES, fit_incidents

    ranges = {"gpus": (1, MAX_NUMBER), "days": (0.01, MAX_NUMBER), "confidence": (0.5, 0.9999)}
    for name, (least, most) in ranges.items():
        if not least <= getattr(arguments, name) <= most:
            raise CommandError(f"Give --{name} a value from {least:,} to {most:,}.")
    with arguments.log.open("rb") as stream:
        file = SourceFile(arguments.log.name, stream.read(MOST_BYTES + 1))
    fit = fit_incidents(file, **{name: getattr(arguments, name) for name in (*ranges, "count_column", "date_order")})
    print(json.dumps(fit, indent=1, ensure_ascii=False))
    return 0
