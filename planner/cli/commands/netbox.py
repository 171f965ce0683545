"""Pull a site from NetBox's API into a zip, which plan, convert and import then read.

The token comes from NETBOX_TOKEN, or is asked for. It is no option, because other users can see a command line.
"""

import argparse
import getpass
import os
import sys
from pathlib import Path

from planner.cli.errors import CommandError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("address", metavar="URL", help="NetBox's home page")
    parser.add_argument("--site", metavar="NAME", default="", help="its name or slug, if NetBox has several")
    parser.add_argument("--out", metavar="FILE", type=Path, required=True, help="the .zip file to write")


def run(arguments: argparse.Namespace) -> int:
    from inventory.netbox.client import Client, PullError, zipped
    from planner.exports.plan_files import write_whole

    if arguments.out.suffix.lower() != ".zip" or not arguments.out.parent.is_dir():
        raise CommandError("Give --out a name that ends in .zip, in a folder that exists.")
    try:
        files = Client(arguments.address, _token()).pull(arguments.site)
    except PullError as error:
        raise CommandError(str(error)) from None
    write_whole(arguments.out, zipped(files))
    print(f"Wrote {arguments.out}. Give it to hallplan plan, convert or import.")
    return 0


def _token() -> str:
    if token := os.environ.get("NETBOX_TOKEN"):
        return token
    if not sys.stdin.isatty():
        raise CommandError("Set NETBOX_TOKEN to a NetBox API token.")
    return getpass.getpass("NetBox API token: ")
