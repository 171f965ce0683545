"""Arguments that several commands share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from inventory.files.model import Caution


def whole_number(least: int, most: int, noun: str = "number") -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"give a {noun} from {least} to {most}")
        return int(text)

    return read


def add_site_files(parser: argparse.ArgumentParser, metavar: str) -> None:
    about = "JSON, a workbook, or CSV files (also as a folder or zip)"
    parser.add_argument("files", metavar=metavar, type=Path, nargs="+", help=about)
    parser.add_argument(
        "--answer",
        metavar="KEY=VALUE",
        type=_answer,
        action="append",
        default=[],
        help="say what the files do not, such as decimal=comma; may be repeated; KEY= takes an earlier answer back",
    )


def _answer(text: str) -> tuple[str, str]:
    key, equals, value = text.rpartition("=")
    if not (key and equals):
        raise argparse.ArgumentTypeError("write it as KEY=VALUE")
    return key, value


def print_note(note: str) -> None:
    print(f"{'Warning' if isinstance(note, Caution) else 'Note'}: {note}", file=sys.stderr)
