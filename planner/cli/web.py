"""The web server. `python -m planner.cli.web SOCKET ...` is a further process on the sockets of `hallplan serve`.

A process runs one thread's Python at a time, so with only one, each slow request would slow all others.
"""

import socket
import sys
from typing import Any

import waitress
from django.conf import settings
from waitress.server import BaseWSGIServer

from planner.cli import proxies
from planner.workers import processes
from planner.wsgi import application


def create_server(**where: Any) -> tuple[Any, list[socket.socket]]:
    """The server, and the sockets that it listens on. A host name can have several."""
    options: dict[str, Any] = {"threads": 8, "max_request_body_size": settings.LARGEST_REQUEST, "ident": "Hallplan"}
    # An open browser holds up to six connections, and the default allows 100.
    options |= {"connection_limit": 500, "asyncore_use_poll": True}
    served: Any = application
    if proxy := settings.TRUSTED_PROXY:
        # Waitress can only count proxies, which lets a client who goes round the outer one choose an address.
        options |= {"trusted_proxy": proxy, "trusted_proxy_headers": "x-forwarded-proto"}
        options |= {"clear_untrusted_proxy_headers": False}
        served = proxies.behind(served, proxy, settings.OUTER_PROXIES)
    channels: dict[int, Any] = {}
    server = waitress.create_server(served, channels, **where, **options)
    return server, [each.socket for each in channels.values() if isinstance(each, BaseWSGIServer)]


def main(descriptors: list[int]) -> None:
    server, _ = create_server(sockets=[socket.socket(fileno=each) for each in descriptors])
    processes.end_with_parent(server.task_dispatcher.shutdown)
    server.run()


if __name__ == "__main__":
    main([int(argument) for argument in sys.argv[1:]])
