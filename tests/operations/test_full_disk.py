"""A full disk is named as such, wherever a write meets it."""

import errno
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import psycopg
import pytest
from django.contrib.sessions.backends.db import SessionStore
from django.db import OperationalError, connection
from django.test import Client

from planner.rest import disk
from planner.runs.models import Part
from planner.sites import editing
from tests.operations.test_status import broken


def from_django(cause):
    error = OperationalError(str(cause))
    error.__cause__ = cause
    return error


def sqlite_full():
    with closing(sqlite3.connect(":memory:")) as database, pytest.raises(sqlite3.OperationalError) as raised:
        database.executescript("PRAGMA max_page_count = 1; CREATE TABLE t (a)")
    return from_django(raised.value)


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (sqlite_full, "disk is full"),
        (lambda: from_django(psycopg.errors.DiskFull()), "disk is full"),
        (lambda: OSError(errno.ENOSPC, "No space left on device"), "disk is full"),
        (lambda: from_django(psycopg.errors.AdminShutdown()), "down or busy"),
    ],
)
def test_a_request_is_told_which_it_is(api, user, monkeypatch, error, words):
    monkeypatch.setattr(editing, "create_site", broken(error()))
    response = api.post("/api/v1/sites/", {"name": "New"})
    assert (response.status_code, words in response.json()["detail"]) == (503, True)

    browser = Client(raise_request_exception=False)
    browser.force_login(user)
    monkeypatch.setattr(SessionStore, "load", broken(error()))  # which no view calls
    response = browser.get("/")
    assert (response.status_code, words in response.text) == (503, True)


@pytest.mark.parametrize(("free", "full"), [(0, True), (2**30, False)])
def test_an_io_error_of_sqlite_is_a_full_disk_only_if_there_is_no_room(monkeypatch, free, full):
    error = sqlite3.OperationalError("disk I/O error")
    error.sqlite_errorcode = sqlite3.SQLITE_IOERR_SHMSIZE
    monkeypatch.setattr(disk.shutil, "disk_usage", lambda path: SimpleNamespace(free=free))
    assert disk.is_full(from_django(error)) == full


def test_a_run_whose_answer_does_not_fit_says_so(queued, work):
    def no_room_for_parts(execute, sql, *more):
        if sql.startswith(f'INSERT INTO "{Part._meta.db_table}"'):
            raise sqlite_full()
        return execute(sql, *more)

    with connection.execute_wrapper(no_room_for_parts):
        run = work(queued)
    assert (run.state, disk.FULL in run.error) == ("failed", True)
