"""Times the portfolio of 49 halls and a campus, through a real server: python -m benchmarks.portfolio"""

import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.pages import signed_in
from inventory.generator.synthetic import synthetic_site
from tests.server import Server

HALLS, REPEATS = 49, 10


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch)) as server:
        server.create_first_admin()
        for seed, size in enumerate(["campus", *["hall"] * HALLS]):
            server.import_site(synthetic_site(size, "plain", seed) | {"site": f"Site {seed}"})
        began = time.perf_counter()
        while server.api("GET", "portfolio/").json()["totals"]["stale"]:
            time.sleep(2)
        print(f"The worker refreshed all {HALLS + 1} sites in {time.perf_counter() - began:.0f} s.")
        client = signed_in(server)
        for name, ask in {"page": lambda: client.get("/"), "REST": lambda: server.api("GET", "portfolio/")}.items():
            timings = []
            for _ in range(REPEATS):
                began = time.perf_counter()
                if ask().status_code != 200:
                    raise SystemExit(f"The {name} was refused.")
                timings.append(1000 * (time.perf_counter() - began))
            print(f"{name}: median {statistics.median(timings):.0f} ms, slowest {max(timings):.0f} ms")


if __name__ == "__main__":
    main()
