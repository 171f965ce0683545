"""Reading in several queries without seeing half of a write, and without waiting for one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import connection, transaction

from inventory.models import Site
from planner.sites.changes import locked

T = TypeVar("T")


@contextmanager
def one_instant() -> Iterator[None]:
    """Every query inside sees the database as the first did. Only for reading, and not inside a transaction."""
    if connection.vendor == "sqlite":
        # atomic() would take the write lock.
        connection.cursor().execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.connection.rollback()
    else:
        with transaction.atomic(durable=True):
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield


def consistent(site: Site, read: Callable[[Site], T]) -> T:
    """Reads in several queries without seeing half of a write."""
    if connection.in_atomic_block:
        with locked(Site(pk=site.pk)) as current:  # A copy, so that the caller's keeps its revision.
            return read(current)
    with one_instant():
        return read(Site.objects.get(pk=site.pk))
