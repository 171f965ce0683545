"""Write the whole install to one file.

It is consistent while the server runs. It holds password hashes, so only its owner can read it.
"""

import argparse
import signal
import zipfile
from pathlib import Path

from planner.cli.errors import CommandError
from planner.cli.install import explained, start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="the zip to write; an earlier backup is replaced")


def run(arguments: argparse.Namespace) -> int:
    start_django()
    from planner.operations import backup

    path: Path = arguments.file
    if path.is_dir() or not path.parent.is_dir():
        raise CommandError(f"{path}: give the name of a file in a folder that exists.")
    if path.exists() and path.stat().st_size and not holds(path, backup.MANIFEST):
        raise CommandError(f"{path} exists and is no backup, so it is not replaced. Give another name.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with explained():
            manifest = backup.write(path)
    except OSError as error:
        raise CommandError(f"{path} was not written: {error.strerror}.") from error
    print(f"Backed up to {path}: {backup.describe(manifest)}.")
    return 0


def holds(path: Path, member: str) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return member in archive.namelist()
    except zipfile.BadZipFile:
        return False
