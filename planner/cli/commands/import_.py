"""Import a site into this install, or update a stored one.

All is imported, or nothing. Exits with 2 on bad input.
"""

import argparse
from typing import Any

from inventory.sitefile.problems import InvalidSite
from planner.cli.arguments import add_site_files, print_note
from planner.cli.errors import CommandError
from planner.cli.install import open_install
from planner.imports.summary import ACTIONS, sentence


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_site_files(parser, "IN")
    add("--site", metavar="ID", type=int, help="update this site, rather than make a new one")
    add("--delete-missing", action="store_true", help="with --site, delete what the files lack")
    add("--dry-run", action="store_true", help="show what would happen, and write nothing")


def run(arguments: argparse.Namespace) -> int:
    from inventory.intake import from_paths
    from inventory.lists.reconciling import sentences

    if arguments.delete_missing and arguments.site is None:
        raise CommandError("--delete-missing needs --site, the site to delete from.")
    files, options = from_paths(arguments.files, dict(arguments.answer))
    open_install()
    from inventory.models import Site
    from planner.imports.pipeline import Import

    site = None if arguments.site is None else Site.objects.filter(pk=arguments.site).first()
    if arguments.site is not None and site is None:
        known = ", ".join(f"{site.pk} ({site.name})" for site in Site.objects.order_by("pk")[:20]) or "none"
        raise CommandError(f"There is no site {arguments.site}. The sites are: {known}.")
    job = Import(files=files, options=options, site=site, delete_missing=arguments.delete_missing)
    reading = job.read()
    for note in reading.remarks(options.answers):
        print_note(note)
    report = job.preview(reading) if arguments.dry_run else job.apply(reading)
    if report.outcome is None:
        raise InvalidSite(report.problems)
    for notice in report.outcome.notices:
        print_note(str(notice))
    for line in sentences(report.reconciliation):
        print(line)
    _print_outcome(report.outcome.as_dict(), arguments.dry_run)
    return 0


def _print_outcome(outcome: dict[str, Any], dry_run: bool) -> None:
    print(" " * 18 + "".join(f"{action:>11}" for action in ACTIONS))
    for name, counts in outcome["tables"].items():
        print(f"{name:18}" + "".join(f"{counts[action]:>11,}" for action in ACTIONS))
    if dry_run:
        print("This was a dry run. Nothing was written.")
    else:
        scenario = f", scenario {outcome['scenario']}" if outcome["scenario"] else ""
        print(f"{sentence(outcome)} It is site {outcome['site']}{scenario}.")
