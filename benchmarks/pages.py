"""Times the pages of a site and of its plan: python -m benchmarks.pages [SITE]

With no file, it uses the generator's campus. A real server imports and plans the site, which is not timed. Then each
page is asked for in this process, through all of Django's middleware. The first request is shown apart from the median
of the later ones, as it may fill a cache: the site's survey after a change, or the whole site read into memory.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from urllib.parse import urlencode

from django.contrib.auth import get_user_model
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from inventory.generator.synthetic import synthetic_site
from inventory.intake import load_site
from inventory.sitefile.fields import Document
from tests.server import Server

HALL_ALONE = {"HX-Request": "true", "HX-Target": "hall"}


def pages(document: Document, site: int, run: int, *, warm: bool) -> Iterator[tuple[str, str, dict[str, str]]]:
    last = document["positions"][-1]
    hall = urlencode({"hall": last["hall"]})
    position = urlencode({"hall": last["hall"], "row": last["row"], "number": last["first"]})
    nodes = [node["name"] for node in document.get("power_nodes", ()) if not node.get("common")]
    for name, path in (("site", f"/sites/{site}/"), ("result", f"/runs/{run}/")):
        yield name, path, {}
        # The browser asks for these by itself, as soon as the page is shown.
        if name == "site":
            yield "site: its loads", path, {"HX-Request": "true"}
        if warm:
            yield f"{name}: getting ready", f"{path}position/?ready=1", {}
        yield f"{name}: another hall", f"{path}?{hall}", HALL_ALONE
        yield f"{name}: kW layer", f"{path}?{hall}&layer=kw", HALL_ALONE
        yield f"{name}: limits", f"{path}limits/", {}
        yield f"{name}: rack panel", f"{path}position/?{position}", {}
        yield f"{name}: headroom layer", f"{path}?{hall}&layer=power", HALL_ALONE
        yield f"{name}: power tree", f"{path}power/", {}
        if nodes:
            yield f"{name}: drill", f"{path}drill/?{urlencode({'power': nodes[0]})}", {}
    yield "report", f"/runs/{run}/report/", {}


def measure(client: Client, path: str, headers: dict[str, str], repeats: int) -> str:
    timings = []
    for _ in range(1 + repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        with CaptureQueriesContext(connection) as queries:
            response = client.get(path, headers=headers)
        timings.append((1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)))
        if response.status_code not in (200, 204):
            raise SystemExit(f"{path} answered with {response.status_code}.")
    later = map(statistics.median, zip(*timings[1:], strict=True))
    return "".join(f"{figure:10.0f}" for figure in (*timings[0], *later, len(queries), len(response.content) / 1000))


def signed_in(server: Server) -> Client:
    os.environ.update(HALLPLAN_DATA=str(server.data), DJANGO_SETTINGS_MODULE="planner.settings")
    import_module("planner.wsgi")
    client = Client(headers={"Host": "localhost"})
    client.force_login(get_user_model().objects.get(username=server.username))
    # Python's imports belong to starting the server, and to no page.
    client.get("/")
    return client


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", nargs="?", type=Path)
    parser.add_argument("--time-limit", type=float, default=10, help="seconds for the plan")
    parser.add_argument("--cold", action="store_true", help="without the request that reads the site ahead")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    document = load_site(arguments.site) if arguments.site else synthetic_site("campus")
    with tempfile.TemporaryDirectory() as folder:
        with Server(folder) as server:
            stored = server.import_site(document)
            run = server.wait_for_run(server.start_run(scenario=stored["scenario"], time_limit=arguments.time_limit))
        client = signed_in(server)
        print(f"{document['site']}: {len(document.get('racks', ())):,} racks, and a plan of {run['gpus']:,} GPUs")
        print(" " * 26 + "".join(f"{head:>10}" for head in ("first ms", "CPU", "later ms", "CPU", "queries", "kB")))
        for name, path, headers in pages(document, stored["site"], run["id"], warm=not arguments.cold):
            print(f"{name:<26}{measure(client, path, headers, arguments.repeats)}", flush=True)
        connection.close()


if __name__ == "__main__":
    main()
