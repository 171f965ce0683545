"""Times the answer to a request to place racks, from the planning document to the checked options.

python -m benchmarks.requests [hall building campus]
"""

import sys
import time

from inventory.generator.synthetic import synthetic_site
from planner.planning import requests

STORAGE = {"name": "storage", "power_kw": 12, "weight_kg": 700}
SECONDS = 20


def main(sizes: list[str]) -> None:
    print(f"{'site':<16}{'request':<34}{'options':>8}{'wall s':>8}{'CPU s':>8}")
    for size in sizes or ("hall", "campus"):
        site = synthetic_site(size, "mixed")
        rules = site.pop("scenario")
        build = {"build": rules["builds"][0]["name"]}
        for title, asked in {
            "12 GPU racks in one hall": build | {"count": 12, "scope": "hall"},
            "4 storage racks side by side": {"rack": STORAGE, "count": 4, "scope": "adjacent"},
            "60 GPU racks in one row (no room)": build | {"count": 60, "scope": "row"},
        }.items():
            document = requests.document_for(site, rules, asked, "")
            wall, cpu = time.perf_counter(), time.process_time()
            options = len(requests.answer(document, {"time_limit": SECONDS})["options"])
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(f"{size:<16}{title:<34}{options:>8}{wall:>8.2f}{cpu:>8.2f}", flush=True)


if __name__ == "__main__":
    import optimizer.jobs  # noqa: F401 - a worker's solver has loaded it before the clock starts

    main(sys.argv[1:])
