"""Convert a site between JSON, a workbook and CSV files, scenario included.

The site is checked on the way. No server or database is needed.
"""

import argparse
from pathlib import Path

from planner.cli.errors import CommandError
from planner.cli.site_arguments import add_answer_option, print_note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="IN", type=Path, nargs="+", help="JSON, a workbook, or CSV files (also as a folder or zip)")
    add("out", metavar="OUT", type=Path, help=".json, .xlsx, .zip, or a name with no ending for a folder of CSV files")
    add_answer_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from inventory.files.writing import save_site
    from inventory.intake import load_site

    out = arguments.out
    if out.exists() and any(source.exists() and out.samefile(source) for source in arguments.source):
        raise CommandError(f"{out} is the site itself. Give OUT another name.")
    save_site(load_site(arguments.source, dict(arguments.answer), print_note), out)
    print(f"Wrote {out}.")
    return 0
