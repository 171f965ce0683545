"""How far an upload's work has come.

It is kept in a file, because saving holds the database's write lock and no other process could see a row change.
Where the worker shares no disk with the web server, the page shows the elapsed time alone.
"""

import contextlib
import json
import time
from pathlib import Path

from django.conf import settings

INTERVAL = 0.2  # seconds


def _path(upload_id: int) -> Path:
    return settings.DATA_FOLDER / f"import-{upload_id}.progress"


class Reporter:
    def __init__(self, upload_id: int) -> None:
        self.path = _path(upload_id)
        self.phase, self.due = "", 0.0

    def __call__(self, phase: str, share: float | None = None) -> None:
        if phase != self.phase or time.monotonic() >= self.due:
            self.phase, self.due = phase, time.monotonic() + INTERVAL
            with contextlib.suppress(OSError):
                partial = self.path.with_suffix(".partial")
                partial.write_text(json.dumps({"phase": phase, "share": share}))
                partial.replace(self.path)


def current(upload_id: int) -> dict[str, str | float | None]:
    try:
        return json.loads(_path(upload_id).read_text())
    except (OSError, ValueError):
        return {"phase": "Working", "share": None}


def clear(upload_id: int) -> None:
    with contextlib.suppress(OSError):
        _path(upload_id).unlink()
