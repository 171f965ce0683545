"""Start a worker, for a server that was started with --no-worker, or beside its own.

On another machine it needs the server's DATABASE_URL and CELERY_BROKER_URL, and no shared disk. When it is stopped,
its runs go back to the queue.
"""

import argparse
import signal
import threading
from contextlib import suppress

from planner.cli.arguments import whole_number
from planner.cli.install import open_install, warn_if_root


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        type=whole_number(1, 256),
        metavar="N",
        help="jobs at a time, besides one place that is kept for short ones (default: one for every four cores)",
    )


def run(arguments: argparse.Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    open_install()
    from django.db import connection

    from planner.cli import children
    from planner.runs import status
    from planner.workers import queues

    queues.prepare()
    connection.close()
    jobs = arguments.jobs or children.default_jobs()
    with suppress(KeyboardInterrupt), children.kept_alive(children.worker(jobs)):
        print(f"The worker takes {jobs + 1} jobs at a time, of which {jobs} may be long (Ctrl-C stops it)")
        print(f"Database: {status.database_place()}\nBroker: {status.broker_place()}", flush=True)
        warn_if_root()
        threading.Event().wait()
    return 0
