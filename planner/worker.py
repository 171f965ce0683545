"""The embedded Celery worker's entry point. It ends when `hallplan serve` does."""

import os
import threading
import warnings

from celery.exceptions import SecurityWarning

from planner.celery import app

# Threads, because the heavy work is in child processes. Queued tasks wait for a free thread.
OPTIONS = ["--pool=threads", "--concurrency=2", "--without-mingle", "--without-gossip", "--without-heartbeat"]


def end_with_parent() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=end_with_parent, daemon=True).start()
    # It tells root to pass an option that `hallplan serve` does not have. The launcher warns in its own words.
    warnings.filterwarnings("ignore", "You're running the worker with superuser", SecurityWarning)
    app.start(["--quiet", "worker", *OPTIONS])
