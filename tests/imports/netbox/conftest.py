import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.imports.netbox.samples import api_lists


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers.get("Authorization")))
        self.server.respond(self)

    def send(self, status, body, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": str(len(data)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class MockNetBox(ThreadingHTTPServer):
    """Gives two objects a page, as a NetBox with a low MAX_PAGE_SIZE does."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = self.next_address = f"http://127.0.0.1:{self.server_port}"
        self.lists, self.seen = api_lists(), []

    def respond(self, request):
        url = urlsplit(request.path)
        results, offset = self.lists.get(url.path.split("/")[-2], []), int(parse_qs(url.query)["offset"][0])
        following = f"{self.next_address}{url.path}?offset={offset + 2}" if offset + 2 < len(results) else None
        request.send(200, {"count": len(results), "next": following, "results": results[offset : offset + 2]})


def serve():
    with MockNetBox() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def netbox():
    yield from serve()


@pytest.fixture
def bystander():
    """Another server, which must never be called."""
    yield from serve()
