"""What the commands that read a site's files have in common."""

import argparse
import sys

from inventory.files.model import Caution


def add_answer_option(parser: argparse.ArgumentParser) -> None:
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
