"""Tells a full disk from other failures, as waiting does not mend it."""

import errno
import shutil
import sqlite3

from django.conf import settings

FULL = "The server's disk is full. An administrator must make room on it."
POSTGRESQL_DISK_FULL = "53100"
NEXT_TO_NOTHING = 2**20


def is_full(error: BaseException | None) -> bool:
    """Django keeps the driver's own error as the cause."""
    if error is None:
        return False
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
        # SQLite says no more than this when it has no room for the files beside the database.
        return shutil.disk_usage(settings.DATA_FOLDER).free < NEXT_TO_NOTHING
    if code == sqlite3.SQLITE_FULL or getattr(error, "sqlstate", None) == POSTGRESQL_DISK_FULL:
        return True
    return is_full(error.__cause__)
