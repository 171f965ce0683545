"""The `hallplan` command.

Each module of planner.cli.commands is one command: its docstring is the help, `add_arguments(parser)` declares the
options, and `run(arguments)` returns the exit code. A command that needs the database calls
`planner.cli.install.open_install()` in `run` and imports models after that, so that the others start without Django.
"""

import argparse
import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence
from importlib import metadata

from inventory.sitefile.problems import InvalidSite
from planner.cli import commands
from planner.cli.errors import BAD_INPUT, CommandError

INTERRUPTED = 130


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hallplan", description="Capacity planner for AI datacenters.")
    parser.add_argument("--version", action="version", version=f"hallplan {metadata.version('hallplan')}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    # `import_` is the command `import`.
    modules = {info.name.rstrip("_").replace("_", "-"): info.name for info in pkgutil.iter_modules(commands.__path__)}
    for name in [chosen] if chosen in modules else modules:
        module = importlib.import_module(f"{commands.__name__}.{modules[name]}")
        about = module.__doc__ or ""
        subparser = subparsers.add_parser(name, help=about.partition("\n")[0], description=about)
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A hall's name must not fail the command on a console that cannot show it.
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = build_parser(words[0] if words else None).parse_args(words or ["--help"])
    try:
        return arguments.run(arguments)
    except (CommandError, InvalidSite) as error:
        print(error, file=sys.stderr)
    except OSError as error:
        print(f"{error.filename}: {error.strerror}." if error.filename else error, file=sys.stderr)
    except KeyboardInterrupt:
        return INTERRUPTED
    return BAD_INPUT
