"""Users browse, import and start runs on a real server, while a long solve runs: python -m benchmarks.load

For PostgreSQL with Redis and two workers: POSTGRES_OPTIONS= scripts/with-postgresql python -m benchmarks.load

Each user has a login, waits 0.5 to 1.5 s between actions, and of 100 actions opens 90 pages, imports 8 times and starts
2 runs. Most imports add one record to a site that all share, and none of those may be missing at the end. It exits with
1 on any error or lost write.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import requests

from inventory.generator.synthetic import synthetic_site
from tests.server import Server, wait_for

RUN_SECONDS = 3
MAKE_USERS = """
import json
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from planner.accounts.models import Account, Role
from planner.accounts.tokens import issue_token
hashed = make_password({password!r})
users = [User.objects.create(username=f"user-{{number}}", password=hashed) for number in range({count})]
Account.objects.bulk_create(Account(user=user, role_everywhere=Role.PLANNER, may_create_sites=True) for user in users)
print(json.dumps({{user.username: issue_token(user) for user in users}}))
"""


@dataclass
class Tally:
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    errors: list[str] = field(default_factory=list)
    records: list[str] = field(default_factory=list)
    sites: list[int] = field(default_factory=list)
    runs: list[int] = field(default_factory=list)


class Stage:
    """A hall of 480 positions that all edit and plan, and a building that is being solved throughout."""

    def __init__(self, server: Server) -> None:
        self.server, self.tally, self.hall = server, Tally(), synthetic_site("hall", "plain")
        self.shared = server.import_site(self.hall)
        building = server.import_site(synthetic_site("building", "mixed", 1))
        plans = [server.start_run(scenario=each["scenario"], time_limit=5) for each in (self.shared, building)]
        assert all(server.wait_for_run(plan)["gpus"] for plan in plans)
        self.solve = server.start_run(scenario=building["scenario"], time_limit=3600)
        server.wait_for_run(self.solve, until=lambda run: run["gpus"])
        self.pages = [("page: lists", path) for path in ("/", "/runs/", "/history/", "/status/")]
        self.pages += [("page: progress", f"/runs/{self.solve}/{end}") for end in ("", "progress/")]
        for site, plan in zip((self.shared["site"], building["site"]), plans, strict=True):
            self.pages += [("page: site", f"/sites/{site}/"), ("page: racks", f"/sites/{site}/inventory/racks/")]
            self.pages += [("page: result", f"/runs/{plan}/"), ("page: limits", f"/runs/{plan}/limits/")]


class User:
    def __init__(self, stage: Stage, name: str, token: str) -> None:
        self.stage, self.name, self.random = stage, name, random.Random(name)
        self.browser, self.token = stage.server.browser(name), {"Authorization": f"Token {token}"}

    def work(self, until: float) -> None:
        actions = {self.browse: 90, self.add_record: 7, self.add_site: 1, self.start_run: 2}
        while time.monotonic() < until:
            time.sleep(self.random.uniform(0.5, 1.5))
            self.random.choices(list(actions), list(actions.values()))[0]()

    def browse(self) -> None:
        kind, path = self.random.choice(self.stage.pages)
        self.send(kind, "GET", path, 200)

    def add_record(self) -> None:
        name = f"{self.name}-{self.random.getrandbits(48):x}"
        path, table = (
            f"imports/?site={self.stage.shared['site']}",
            {"rack_types": [{"name": name, "height_u": 42, "weight_kg": 150}]},
        )
        if self.post("import: one record", path, table, 201):
            self.stage.tally.records.append(name)

    def add_site(self) -> None:
        if answer := self.post("import: a new hall", "imports/", self.stage.hall, 201):
            self.stage.tally.sites.append(answer["site"])

    def start_run(self) -> None:
        fields = {"scenario": self.stage.shared["scenario"], "time_limit": RUN_SECONDS}
        if answer := self.post("start a run", "runs/", fields, 202):
            self.stage.tally.runs.append(answer["id"])

    def post(self, kind: str, path: str, body: dict, expected: int) -> dict | None:
        response = self.send(kind, "POST", f"/api/v1/{path}", expected, json=body, headers=self.token)
        return response.json() if response else None

    def send(self, kind: str, method: str, path: str, expected: int, **options) -> requests.Response | None:
        began, url = time.perf_counter(), self.stage.server.url + path
        try:
            response = self.browser.request(method, url, allow_redirects=False, timeout=120, **options)
        except requests.RequestException as error:
            self.stage.tally.errors.append(f"{method} {path}: {error}")
            return None
        self.stage.tally.seconds[kind].append(time.perf_counter() - began)
        if response.status_code != expected:
            self.stage.tally.errors.append(f"{method} {path}: {response.status_code} {response.text[:200]}")
            return None
        return response


def make_users(server: Server, count: int) -> dict[str, str]:
    return server.shell(MAKE_USERS.format(password=server.password, count=count))


def lost_writes(stage: Stage) -> list[str]:
    server, tally = stage.server, stage.tally
    if server.api("POST", f"runs/{stage.solve}/cancel/").status_code != 200:
        tally.errors.append("The long solve did not last to the end.")
    stored = {
        each["name"] for each in server.api("GET", f"sites/{stage.shared['site']}/site.json").json()["rack_types"]
    }
    lost = [f"record {name}" for name in tally.records if name not in stored]
    lost += [f"site {site}" for site in tally.sites if server.api("GET", f"sites/{site}/").status_code != 200]
    wait_for(
        lambda: not server.sql("SELECT id FROM runs_run WHERE finished IS NULL"), seconds=30 * len(tally.runs) + 30
    )
    return lost + [f"run {run}" for run in tally.runs if not server.wait_for_run(run)["gpus"]]


def report(tally: Tally, lost: list[str]) -> None:
    pages = [each for kind, times in tally.seconds.items() if kind.startswith("page") for each in times]
    print(f"{'':20} {'requests':>8} {'p50 ms':>8} {'p95 ms':>8} {'max ms':>8}")
    for kind, times in [("all pages", pages), *sorted(tally.seconds.items())]:
        p95 = statistics.quantiles(times, n=20, method="inclusive")[-1] if len(times) > 1 else times[0]
        figures = (f"{1000 * seconds:8.0f}" for seconds in (statistics.median(times), p95, max(times)))
        print(f"{kind:20} {len(times):8}", *figures)
    writes = f"{len(tally.records)} records, {len(tally.sites)} sites and {len(tally.runs)} runs"
    print(f"{len(tally.errors)} errors. {len(lost)} lost of {writes}.", *tally.errors[:10], *lost[:10], sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--users", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=120)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        stage = Stage(server)
        users = [User(stage, name, token) for name, token in make_users(server, arguments.users).items()]
        setup = "PostgreSQL, Redis and two workers" if server.team else "SQLite and the embedded worker"
        print(f"{len(users)} users for {arguments.seconds:g} s on {setup}, {os.cpu_count()} cores", flush=True)
        until = time.monotonic() + arguments.seconds
        with ThreadPoolExecutor(len(users)) as pool:
            list(pool.map(lambda user: user.work(until), users))
        lost = lost_writes(stage)
        report(stage.tally, lost)
    return int(bool(lost or stage.tally.errors))


if __name__ == "__main__":
    sys.exit(main())
