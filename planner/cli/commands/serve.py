"""Start the web server and a worker.

The database is created or migrated first. Data lives in HALLPLAN_DATA. Ctrl-C ends both.
"""

import argparse
import os
import signal
from contextlib import ExitStack
from typing import Any

from inventory.sitefile.limits import MAX_UPLOAD_BYTES
from planner.cli.errors import CommandError
from planner.cli.install import only_server, open_install, warn_if_root
from planner.data_folder import data_folder

EVERY_ADDRESS = ("0.0.0.0", "::")
# Room for the multipart wrapping, so that a file over the limit gets the importer's message.
LARGEST_REQUEST = MAX_UPLOAD_BYTES + 16 * 2**20


def port_number(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise argparse.ArgumentTypeError("give a port from 0 to 65535")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=port_number, default=8000, help="0 picks a free one (default: %(default)s)")
    parser.add_argument("--no-worker", action="store_true", help="leave the runs to `hallplan worker`")


def run(arguments: argparse.Namespace) -> int:
    host = f"[{arguments.host}]" if ":" in arguments.host else arguments.host
    if not os.environ.get("HALLPLAN_URL"):
        os.environ.setdefault("HALLPLAN_ALLOWED_HOSTS", "*" if arguments.host in EVERY_ADDRESS else host)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    refusal = f"Hallplan already serves {data_folder()}. Stop it, or set another HALLPLAN_DATA."
    with only_server(refusal), ExitStack() as stack:
        open_install()
        from planner.cli.workers import running_worker
        from planner.operations import queues

        server = listen(arguments.host, arguments.port)
        queues.prepare()
        if not arguments.no_worker:
            stack.enter_context(running_worker())
        port = server.effective_listen[0][1] if hasattr(server, "effective_listen") else server.effective_port
        announce(f"http://{'localhost' if arguments.host in EVERY_ADDRESS else host}:{port}")
        server.run()
    return 0


def listen(host: str, port: int) -> Any:
    import waitress
    from django.conf import settings

    from planner.wsgi import application

    options: dict[str, Any] = {"threads": 8, "max_request_body_size": LARGEST_REQUEST, "ident": "Hallplan"}
    # An open browser holds up to six connections, and the default allows 100.
    options |= {"connection_limit": 500, "asyncore_use_poll": True}
    if proxy := settings.TRUSTED_PROXY:
        options |= {"trusted_proxy": proxy, "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}
    try:
        return waitress.create_server(application, host=host, port=port, **options)
    except (OSError, ValueError) as error:
        reason = str(getattr(error, "strerror", error)).rstrip(".")
        raise CommandError(f"Cannot listen on {host}, port {port}: {reason}. Try another --port or --host.") from error


def announce(address: str) -> None:
    from django.conf import settings

    from planner.accounts import first_admin
    from planner.operations import status

    lines = [f"Hallplan is at {address}/ (Ctrl-C stops it)", f"Data folder: {data_folder()}"]
    if os.environ.get("DATABASE_URL") or os.environ.get("CELERY_BROKER_URL"):
        lines += [f"Database: {status.database_place()}", f"Broker: {status.broker_place()}"]
    if settings.PUBLIC_URL:
        lines.append(f"Browsers reach it at {settings.PUBLIC_URL}/")
    if first_admin.is_needed():
        lines.append(f"Create the first administrator: {settings.PUBLIC_URL or address}{first_admin.link_path()}")
    print("\n".join(lines), flush=True)
    warn_if_root()
