"""The database's tables as its migrations made them, which may be earlier than today's models."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from planner.settings.data_folder import locked

Migration = tuple[str, str]

# "hallplan" in ASCII. PostgreSQL's advisory locks are named by numbers.
LOCK = 0x68616C6C706C616E


class Refused(Exception):
    """Its message is for the operator, and names the remedy."""


def applied() -> list[Migration]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def known() -> set[Migration]:
    return set(MigrationLoader(None).graph.nodes)


def require_known(migrations: Iterable[Migration], holder: str) -> None:
    if unknown := sorted(set(migrations) - known()):
        raise Refused(
            f"{holder} is from a later version of Hallplan: it has the migration {'.'.join(unknown[0])}. "
            "Upgrade Hallplan on this machine."
        )


def tables(migrations: list[Migration]) -> dict[str, type[Model]]:
    """By name. The tables of many-to-many links are among them."""
    apps = MigrationLoader(None).project_state(migrations).apps
    found = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in found if model._meta.managed and not model._meta.proxy}


@contextmanager
def changing() -> Iterator[None]:
    """One process at a time, of all that start together on any machine."""
    if connection.vendor == "sqlite":
        with locked(settings.DATA_FOLDER / "migrate.lock", wait=3600):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [LOCK])
    try:
        yield
    finally:
        connection.close()  # which ends the lock
