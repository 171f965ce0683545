"""Convert a site between JSON, a workbook and CSV files, scenario included.

The site is checked on the way. No server or database is needed.
"""

import argparse
from pathlib import Path

from planner.cli.arguments import add_site_files, print_note
from planner.cli.errors import CommandError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_site_files(parser, "IN")
    add = parser.add_argument
    add("out", metavar="OUT", type=Path, help=".json, .xlsx, .zip, or a name with no ending for a folder of CSV files")


def run(arguments: argparse.Namespace) -> int:
    from inventory.files.writing import save_site
    from inventory.intake import load_site

    out = arguments.out
    if out.exists() and any(path.exists() and out.samefile(path) for path in arguments.files):
        raise CommandError(f"{out} is the site itself. Give OUT another name.")
    save_site(load_site(arguments.files, dict(arguments.answer), print_note), out)
    print(f"Wrote {out}.")
    return 0
