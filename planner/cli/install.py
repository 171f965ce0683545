"""Start Django for a command that works on the install."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from planner.cli.errors import CommandError
from planner.settings.data_folder import data_folder, locked


def start_django() -> None:
    """Touches no database."""
    import django
    from django.core.exceptions import ImproperlyConfigured

    # Child processes start in another working folder.
    os.environ["HALLPLAN_DATA"] = str(data_folder())
    os.environ["DJANGO_SETTINGS_MODULE"] = "planner.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise CommandError(str(error)) from error


def open_install() -> None:
    """Set Django up and bring the database up to date, printing nothing on standard output."""
    start_django()
    from planner.operations import migrating

    with explained():
        if backup := migrating.upgrade():
            print(f"The database was migrated. It was backed up first, to {backup}", file=sys.stderr)


@contextmanager
def explained() -> Iterator[None]:
    """Turns trouble with the database, or with a backup, into a refusal."""
    from django.db import DatabaseError

    from planner.operations.schema import Refused
    from planner.runs import status

    try:
        yield
    except Refused as error:
        raise CommandError(str(error)) from error
    except DatabaseError as error:
        raise CommandError(
            f"The database ({status.database_place()}) failed: {status.first_line(error)}\n"
            "`hallplan doctor` checks the install."
        ) from error


@contextmanager
def only_server(refusal: str) -> Iterator[None]:
    """The lock that `hallplan serve` holds on its data folder."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(data_folder() / "serve.lock", wait=2))
        except TimeoutError as error:
            raise CommandError(refusal) from error
        yield


def warn_if_root() -> None:
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        print("Warning: this runs as root, which Hallplan does not need.", flush=True)
