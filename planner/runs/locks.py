"""Locks a site before any of its runs, so that PostgreSQL cannot deadlock."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def keeping_site(site_id: int) -> Iterator[None]:
    """A transaction that waits for the site's deletion, or makes that wait. Edits of the site go on.

    PostgreSQL would take this lock at the commit, after those on runs. A deletion takes them the other way round.
    """
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1 FROM inventory_site WHERE id = %s FOR KEY SHARE", [site_id])
        yield
