"""Load a backup into this install, all or nothing.

Stop the servers and workers first. With DATABASE_URL set, this also moves an install from SQLite to PostgreSQL.
"""

import argparse
import signal
from pathlib import Path

from planner.cli.install import explained, only_server, start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="a file from `hallplan backup`")
    parser.add_argument("--replace", action="store_true", help="replace what is there, after backing it up")


def run(arguments: argparse.Namespace) -> int:
    start_django()
    from planner.operations import backup, restore
    from planner.runs import status

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with only_server("Hallplan is serving this install. Stop it first."), explained():
        manifest, kept = restore.restore(arguments.file, replace=arguments.replace)
    print(f"Restored the backup of {manifest['taken']} into {status.database_place()}: {backup.describe(manifest)}.")
    if kept:
        print(f"What it replaced is backed up in {kept}")
    return 0
