"""Types for the commands' arguments."""

import argparse
from collections.abc import Callable


def whole_number(least: int, most: int, noun: str = "number") -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"give a {noun} from {least} to {most}")
        return int(text)

    return read
