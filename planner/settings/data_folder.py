"""The folder that holds an install: its database, its queue and its secret key."""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """Where the install lives. A new folder is readable by its owner alone."""
    folder = Path(os.environ.get("HALLPLAN_DATA") or platformdirs.user_data_dir("hallplan", appauthor=False))
    folder = folder.expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def locked(path: Path, *, wait: float) -> Iterator[None]:
    """Hold a lock between processes, or raise TimeoutError.

    SQLite's file lock works on every platform, and ends with its process however that ends.
    """
    with closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as connection:
        try:
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise TimeoutError(f"{path} is locked by another process.") from error
        yield


def secret_key(folder: Path) -> str:
    """The install's key, generated at first use."""
    path = folder / "secret-key"
    if not path.exists():
        with locked(folder / "secret-key.lock", wait=30):
            if not path.exists():
                unfinished = path.with_suffix(".new")
                unfinished.touch(mode=0o600)
                unfinished.write_text(secrets.token_urlsafe(50))
                unfinished.replace(path)
    return path.read_text().strip()
