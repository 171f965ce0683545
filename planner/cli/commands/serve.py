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
from planner.cli.install import open_install
from planner.data_folder import data_folder, locked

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


def run(arguments: argparse.Namespace) -> int:
    host = f"[{arguments.host}]" if ":" in arguments.host else arguments.host
    os.environ.setdefault("HALLPLAN_ALLOWED_HOSTS", "*" if arguments.host in EVERY_ADDRESS else host)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = data_folder()
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / "serve.lock", wait=2))
        except TimeoutError as error:
            raise CommandError(f"Hallplan already serves {folder}. Stop it, or set another HALLPLAN_DATA.") from error
        open_install()
        from planner.cli.embedded import embedded_worker

        server = listen(arguments.host, arguments.port)
        stack.enter_context(embedded_worker())
        port = server.effective_listen[0][1] if hasattr(server, "effective_listen") else server.effective_port
        announce(f"http://{'localhost' if arguments.host in EVERY_ADDRESS else host}:{port}")
        server.run()
    return 0


def listen(host: str, port: int) -> Any:
    import waitress

    from planner.wsgi import application

    try:
        return waitress.create_server(
            application, host=host, port=port, threads=8, max_request_body_size=LARGEST_REQUEST, ident="Hallplan"
        )
    except (OSError, ValueError) as error:
        reason = str(getattr(error, "strerror", error)).rstrip(".")
        raise CommandError(f"Cannot listen on {host}, port {port}: {reason}. Try another --port or --host.") from error


def announce(address: str) -> None:
    from planner.accounts import first_admin

    lines = [f"Hallplan is at {address}/ (Ctrl-C stops it)", f"Data folder: {data_folder()}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        lines.append("Warning: this runs as root, which Hallplan does not need.")
    if first_admin.is_needed():
        lines.append(f"Create the first administrator: {address}{first_admin.link_path()}")
    print("\n".join(lines), flush=True)
