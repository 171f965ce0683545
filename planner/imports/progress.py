"""How far an upload's work has come.

It is kept beside the queue, in Redis or in the data folder. The database would not do: saving is one transaction, and
no other process could see a row change.
"""

import contextlib
import time

from django.core.cache import caches

INTERVAL = 0.2  # seconds
KEPT_SECONDS = 3600
# After a failure, so that a broker that is out of reach does not slow the import.
REST_SECONDS = 30


def _key(upload_key: str) -> str:
    return f"import-{upload_key}"


class Reporter:
    def __init__(self, upload_key: str) -> None:
        self.key = _key(upload_key)
        self.phase, self.due, self.rests_until = "", 0.0, 0.0

    def __call__(self, phase: str, share: float | None = None) -> None:
        now = time.monotonic()
        if now >= self.rests_until and (phase != self.phase or now >= self.due):
            self.phase, self.due = phase, now + INTERVAL
            try:
                caches["progress"].set(self.key, {"phase": phase, "share": share}, KEPT_SECONDS)
            except Exception:
                self.rests_until = now + REST_SECONDS


def current(upload_key: str) -> dict[str, str | float | None]:
    with contextlib.suppress(Exception):
        if known := caches["progress"].get(_key(upload_key)):
            return known
    return {"phase": "Working", "share": None}


def clear(upload_key: str) -> None:
    with contextlib.suppress(Exception):
        caches["progress"].delete(_key(upload_key))
