"""PostgreSQL and Redis for tests. `scripts/with-postgresql` starts the one, and each server starts its own Redis."""

import os
import secrets
import socket
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

POSTGRESQL = os.environ.get("TEST_DATABASE_URL")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def query(url, statement):
    import psycopg

    with psycopg.connect(url, autocommit=True) as database:
        cursor = database.execute(statement)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def new_database():
    name = f"hallplan_{secrets.token_hex(6)}"
    query(POSTGRESQL, f"CREATE DATABASE {name}")
    try:
        yield urlsplit(POSTGRESQL)._replace(path=f"/{name}").geturl()
    finally:
        query(POSTGRESQL, f"DROP DATABASE {name} WITH (FORCE)")


def copy_database(source, target):
    old, new = (urlsplit(url).path[1:] for url in (source, target))
    query(POSTGRESQL, f"DROP DATABASE {new}")
    query(POSTGRESQL, f"CREATE DATABASE {new} TEMPLATE {old}")


def wait_for_port(port, process):
    while True:
        assert process.poll() is None, f"{process.args[0]} ended with code {process.returncode}."
        try:
            return socket.create_connection(("127.0.0.1", port)).close()
        except ConnectionRefusedError:
            time.sleep(0.02)


class Redis:
    """It saves nothing, so a restart loses every message."""

    def __init__(self, folder):
        self.folder, self.port, self.password = folder, free_port(), secrets.token_hex(8)
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", self.password, "--save", ""]
        self.process = subprocess.Popen(["redis-server", *options], cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_for_port(self.port, self.process)

    def kill(self):
        self.process.kill()
        self.process.wait()
