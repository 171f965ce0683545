"""Start the web server and a worker.

The database is created or migrated first. Data lives in HALLPLAN_DATA. Ctrl-C ends both.
"""

import argparse
import os
import signal
import sys
from socket import socket
from typing import Any

from optimizer.search.clock import cores
from planner.cli.arguments import whole_number
from planner.cli.errors import CommandError
from planner.cli.install import only_server, open_install, warn_if_root
from planner.settings.data_folder import data_folder

EVERY_ADDRESS = ("0.0.0.0", "::")
# Few, as each process reads a large site into its own memory.
USUAL_PROCESSES = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    port = whole_number(0, 65535, "port")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=port, default=8000, help="0 picks a free one (default: %(default)s)")
    parser.add_argument("--no-worker", action="store_true", help="leave the runs to `hallplan worker`")
    parser.add_argument(
        "--processes", type=whole_number(1, 64), metavar="N", help="that answer requests (default: 2, or 1 on one core)"
    )


def run(arguments: argparse.Namespace) -> int:
    host = f"[{arguments.host}]" if ":" in arguments.host else arguments.host
    if not os.environ.get("HALLPLAN_URL"):
        os.environ.setdefault("HALLPLAN_ALLOWED_HOSTS", "*" if arguments.host in EVERY_ADDRESS else host)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with only_server(f"Hallplan already serves {data_folder()}. Stop it, or set another HALLPLAN_DATA."):
        open_install()
        from planner.cli import children
        from planner.operations import housekeeping
        from planner.workers import queues

        server, sockets = listen(arguments.host, arguments.port)
        queues.prepare()
        housekeeping.watch_workers()
        # A child cannot inherit a socket on Windows.
        count = 1 if sys.platform == "win32" else arguments.processes or min(USUAL_PROCESSES, cores())
        others = [children.web_process(tuple(each.fileno() for each in sockets))] * (count - 1)
        with children.kept_alive(others if arguments.no_worker else others + children.worker(children.default_jobs())):
            port = sockets[0].getsockname()[1]
            announce(f"http://{'localhost' if arguments.host in EVERY_ADDRESS else host}:{port}")
            server.run()
    return 0


def listen(host: str, port: int) -> tuple[Any, list[socket]]:
    from planner.cli.web import create_server

    try:
        return create_server(host=host, port=port)
    except (OSError, ValueError) as error:
        reason = str(getattr(error, "strerror", error)).rstrip(".")
        raise CommandError(f"Cannot listen on {host}, port {port}: {reason}. Try another --port or --host.") from error


def announce(address: str) -> None:
    from django.conf import settings

    from planner.accounts import first_admin
    from planner.runs import status

    lines = [f"Hallplan is at {address}/ (Ctrl-C stops it)", f"Data folder: {data_folder()}"]
    if os.environ.get("DATABASE_URL") or os.environ.get("CELERY_BROKER_URL"):
        lines += [f"Database: {status.database_place()}", f"Broker: {status.broker_place()}"]
    if settings.PUBLIC_URL:
        lines.append(f"Browsers reach it at {settings.PUBLIC_URL}/")
    if first_admin.is_needed():
        lines.append(f"Create the first administrator: {settings.PUBLIC_URL or address}{first_admin.link_path()}")
    print("\n".join(lines), flush=True)
    warn_if_root()
