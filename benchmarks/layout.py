"""Times the layout exports of planned sites: python -m benchmarks.layout [SITE ...]

With no files, it uses the generator's building and campus. Planning is not timed.
"""

import argparse
import time
from pathlib import Path

from inventory.generator.synthetic import synthetic_site
from inventory.intake import load_site
from inventory.sitefile.fields import Document
from inventory.sitefile.resolution import resolve
from optimizer.jobs import plan_site
from planner.exports.netbox_export import netbox_zip
from planner.exports.workbook import layout_workbook

EXPORTS = {"workbook": layout_workbook, "NetBox zip": netbox_zip}


def measure(site: Document, time_limit: float, repeats: int) -> None:
    document = resolve(site)
    plan = plan_site(document, time_limit=time_limit)
    print(f"{plan['site']}: {plan['summary']['positions']:,} positions, {len(plan['racks']):,} new racks")
    for name, export in EXPORTS.items():
        timings = []
        for _ in range(repeats):
            wall, cpu = time.perf_counter(), time.process_time()
            size = len(export(document, plan))
            timings.append((time.perf_counter() - wall, time.process_time() - cpu))
        wall, cpu = sorted(timings)[repeats // 2]
        print(f"  {name:<12}{wall:6.2f} s ({cpu:.2f} s CPU), {size / 1e6:.2f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", type=Path)
    parser.add_argument("--time-limit", type=float, default=5, help="seconds for each plan")
    parser.add_argument("--repeats", type=int, default=3, help="the median is shown")
    arguments = parser.parse_args()
    for site in map(load_site, arguments.sites) if arguments.sites else map(synthetic_site, ("building", "campus")):
        measure(site, arguments.time_limit, arguments.repeats)


if __name__ == "__main__":
    main()
