"""Check the install, and name the fix for what is wrong.

It exits with 1 if a check fails. Warnings do not change the exit code.
"""

import argparse

from planner.cli.errors import CommandError
from planner.cli.install import start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has no options."""


def run(arguments: argparse.Namespace) -> int:
    try:
        start_django()
    except CommandError as error:
        show("FAILED", "Settings", str(error))
        return 1
    except OSError as error:
        show("FAILED", "Data folder", f"{error.filename}: {error.strerror}.", "Set HALLPLAN_DATA to a folder of yours.")
        return 1
    from planner.operations import doctor

    levels = set()
    for finding in doctor.examine():
        show(**vars(finding))
        levels.add(finding.level)
    return int(doctor.FAILED in levels)


def show(level: str, subject: str, sentence: str, fix: str = "") -> None:
    print(f"{level:8} {subject:12} {sentence}" + (f"\n{'':21} Fix: {fix}" if fix else ""), flush=True)
