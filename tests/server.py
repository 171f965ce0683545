"""A real `hallplan serve` with its worker, on a free port and a data folder of its own.

With TEST_DATABASE_URL it has a database of its own there, a Redis of its own, and two workers that share no folder.
"""

import atexit
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import requests

from tests import services

HALLPLAN = (sys.executable, "-m", "planner")
ROOT = Path(__file__).resolve().parents[1]
SERVER_FIXTURES = {"server", "new_install"}
SETTINGS = ("HALLPLAN_", "DJANGO_", "DATABASE_URL", "CELERY_")


def wait_for(probe, seconds=90, longest_pause=0.1):
    """The first true value that `probe()` gives. Allow longer pauses for a costly probe of a state that lasts."""
    began = time.monotonic()
    while not (value := probe()):
        waited = time.monotonic() - began
        assert waited < seconds, f"Still waiting after {seconds} s."
        time.sleep(min(longest_pause, max(0.1, waited / 5)))
    return value


@cache
def _migrated(*, team):
    atexit.register((stack := ExitStack()).close)
    install = Server(stack.enter_context(tempfile.TemporaryDirectory()), team=False)
    if team:
        install.environment["DATABASE_URL"] = stack.enter_context(services.new_database())
    subprocess.run([sys.executable, "manage.py", "migrate", "-v0"], env=install.environment, cwd=ROOT, check=True)
    return install


class Server:
    username = "ada"
    password = "three feeds make two"

    def __init__(self, folder, command=HALLPLAN, cwd=ROOT, *, team=bool(services.POSTGRESQL), web=None, **variables):
        """`web` is the number of web processes."""
        self.options = ["--processes", str(web)] if web else []
        self.command, self.cwd, self.folder, self.team = command, cwd, Path(folder), team
        self.folder.mkdir(exist_ok=True)
        self.data, self.log = self.folder / "data", self.folder / "serve.log"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
        self.environment = inherited | {"HALLPLAN_DATA": str(self.data)} | variables
        self.process, self.redis, self.workers = None, None, []
        self.http = requests.Session()
        self.http.trust_env = False
        self._cleanup = ExitStack()

    def __enter__(self):
        try:
            self.prepare()
            self.sign_in()
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        with self._cleanup, self.http:
            self.stop()

    def prepare(self):
        """An empty install, with nothing of Hallplan's running."""
        if self.team:
            self.redis = self._cleanup.enter_context(services.Redis(self.folder))
            database = self._cleanup.enter_context(services.new_database())
            self.environment |= {"DATABASE_URL": database, "CELERY_BROKER_URL": self.redis.url}
        return self

    def _skip_migrating(self):
        """An install that has no tables yet gets a copy of a migrated one, which saves ten seconds."""
        if self.team:
            if not self.sql("SELECT 1 FROM pg_tables WHERE schemaname = 'public'"):
                services.copy_database(
                    _migrated(team=True).environment["DATABASE_URL"], self.environment["DATABASE_URL"]
                )
        elif not self.data.exists() and "DATABASE_URL" not in self.environment:
            self.data.mkdir(mode=0o700)
            shutil.copy(_migrated(team=False).data / "hallplan.sqlite3", self.data)

    def sign_in(self):
        if self.command == HALLPLAN:
            self._skip_migrating()
        token = self.run("token", self.username)
        assert token.returncode == 0, token.stderr
        self.http.headers["Authorization"] = f"Token {token.stdout.strip()}"

    def run(self, *arguments):
        """Another `hallplan` command on the same install."""
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, cwd=self.cwd, capture_output=True, text=True, timeout=120)

    def shell(self, code):
        """Runs Python on the same install, and returns the JSON that it prints."""
        command = [sys.executable, "manage.py", "shell", "--no-imports", "--command", code]
        return json.loads(subprocess.check_output(command, env=self.environment, cwd=self.cwd))

    def start(self, *, workers=None):
        """With a number of `workers`, they run apart from the server, as a team's two do."""
        workers = 2 if workers is None and self.team else workers
        options = self.options + ["--no-worker"] * (workers is not None)
        self.process = self._launch(self.log, "serve", "--port", "0", *options)
        for _ in range(workers or 0):
            self.start_worker()
        self.url = wait_for(self._address)

    def start_worker(self):
        name = self.folder / f"worker-{len(self.workers)}"
        own = {"HALLPLAN_DATA": str(name)} if self.team else {}
        self.workers.append(self._launch(name.with_suffix(".log"), "worker", "--jobs", "1", **own))
        return self.workers[-1]

    def _launch(self, log, *arguments, **variables):
        with log.open("w") as file:
            environment = self.environment | variables
            return subprocess.Popen(
                [*self.command, *arguments], env=environment, cwd=self.cwd, stdout=file, stderr=file
            )

    def logs(self):
        return "".join(log.read_text() for log in sorted(self.folder.glob("*.log")))

    def sql(self, query):
        if self.team:
            return services.query(self.environment["DATABASE_URL"], query)
        with closing(sqlite3.connect(self.data / "hallplan.sqlite3", timeout=60)) as database, database:
            return database.execute(query).fetchall()

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"Hallplan is at (\S+)/ .*\nData folder", self.log.read_text())
        return found and found[1]

    def stop(self, how=signal.SIGTERM):
        """Ends the server and its workers, and returns their exit codes."""
        started = [process for process in (self.process, *self.workers) if process]
        for process in started:
            process.send_signal(how)
        try:
            return [process.wait(30) for process in started]
        finally:
            for process in started:
                process.kill()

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

    def browser(self, username=None):
        """A session that is signed in through the form, after `create_first_admin`."""
        visitor = requests.Session()
        visitor.trust_env = False
        visitor.get(f"{self.url}/sign-in/")
        form = {"username": username or self.username, "password": self.password}
        form["csrfmiddlewaretoken"] = visitor.cookies["hallplan_csrf"]
        assert visitor.post(f"{self.url}/sign-in/", form, allow_redirects=False).status_code == 302
        return visitor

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

    def wait_for_run(self, run_id, until=lambda run: run["state"] not in ("queued", "running"), longest_pause=1):
        def probe():
            return run if until(run := self.api("GET", f"runs/{run_id}/").json()) else None

        return wait_for(probe, longest_pause=longest_pause)
