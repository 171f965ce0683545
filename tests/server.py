"""A real `hallplan serve` with its worker, on a free port and a data folder of its own."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import requests

HALLPLAN = (sys.executable, "-m", "planner")
ROOT = Path(__file__).resolve().parents[1]


def wait_for(probe, seconds=90):
    """The first true value that `probe()` gives."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"Still waiting after {seconds} s."
        time.sleep(0.1)
    return value


class Server:
    username = "ada"
    password = "three feeds make two"

    def __init__(self, folder, command=HALLPLAN, cwd=ROOT):
        self.command, self.cwd = command, cwd
        self.data, self.log = Path(folder) / "data", Path(folder) / "serve.log"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("HALLPLAN_", "DJANGO_"))}
        self.environment = inherited | {"HALLPLAN_DATA": str(self.data)}
        self.http = requests.Session()
        self.http.trust_env = False

    def __enter__(self):
        token = self.run("token", self.username)
        assert token.returncode == 0, token.stderr
        self.http.headers["Authorization"] = f"Token {token.stdout.strip()}"
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self.http.close()

    def run(self, *arguments):
        """Another `hallplan` command on the same install."""
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, cwd=self.cwd, capture_output=True, text=True, timeout=120)

    def start(self):
        with self.log.open("w") as log:
            command = [*self.command, "serve", "--port", "0"]
            self.process = subprocess.Popen(command, env=self.environment, cwd=self.cwd, stdout=log, stderr=log)
        self.url = wait_for(self._address)

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"Hallplan is at (\S+)/ .*\nData folder", self.log.read_text())
        return found and found[1]

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    @property
    def first_admin_link(self):
        return re.search(r"first administrator: (\S+)", self.log.read_text())[1]

    def create_first_admin(self):
        """Gives `username` its `password`."""
        with requests.Session() as visitor:
            visitor.trust_env = False
            visitor.get(self.first_admin_link)
            form = {"username": self.username, "password1": self.password, "password2": self.password}
            form["csrfmiddlewaretoken"] = visitor.cookies["hallplan_csrf"]
            assert visitor.post(self.first_admin_link, form, allow_redirects=False).status_code == 302

    def api(self, method, path, **options):
        return self.http.request(method, f"{self.url}/api/v1/{path}", timeout=120, **options)

    def import_site(self, document):
        """Returns the answer of `imports/`, with the ids of `site` and `scenario`."""
        response = self.api("POST", "imports/", json=document)
        assert response.status_code == 201, response.text
        return response.json()

    def start_run(self, **fields):
        response = self.api("POST", "runs/", json=fields)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def wait_for_run(self, run_id, until=lambda run: run["state"] not in ("queued", "running")):
        return wait_for(lambda: run if until(run := self.api("GET", f"runs/{run_id}/").json()) else None)
