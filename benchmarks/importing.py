"""Times importing and exporting large sites, from JSON text to rows in an empty SQLite database.

    python -m benchmarks.importing [SITE.json ...]

Each case runs in a process of its own, so that the peak memory is that case's. It includes Django and the input.
"""

import argparse
import json
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

from inventory.generator.halls import HallDesign, assemble, wire_hall
from inventory.generator.synthetic import synthetic_site
from inventory.sitefile.fields import Document
from inventory.sitefile.positions import numbers_of
from inventory.sitefile.schema import TABLES

DEVICES_PER_RACK = 20
T = TypeVar("T")


def site_with_devices(devices: int) -> Document:
    design = HallDesign(name="H", rows=devices // DEVICES_PER_RACK // 25, positions_per_row=25, power_kw=devices / 2)
    hall = wire_hall(design)
    hall["device_types"] = [{"name": "2U server", "height_u": 2, "power_watts": 450, "weight_kg": 24}]
    hall["racks"] = [
        {"name": f"{run['row']}-{number}", "hall": "H", "row": run["row"], "number": number, "rack_type": "eia-48u"}
        for run in hall["positions"]
        for number in numbers_of(run)
    ]
    hall["devices"] = [
        {"name": f"{rack['name']}-{slot}", "rack": rack["name"], "device_type": "2U server", "position_u": 1 + 2 * slot}
        for rack in hall["racks"]
        for slot in range(DEVICES_PER_RACK)
    ]
    return assemble(f"{devices:,} devices", [hall])


def timed(work: Callable[[], T]) -> tuple[T, str]:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, f"{time.perf_counter() - wall:.2f} ({time.process_time() - cpu:.2f})"


def measure(path: Path, data_folder: str) -> list[str]:
    os.environ.update(HALLPLAN_DATA=data_folder, DJANGO_SETTINGS_MODULE="planner.settings")
    import django
    from django.core.management import call_command

    django.setup()
    call_command("migrate", verbosity=0)
    from planner.sites import editing, importing

    first, creating = timed(lambda: importing.apply(json.loads(path.read_bytes())))
    site, scenario, document = first.site, first.scenario, first.document
    assert site is not None
    again, repeating = timed(lambda: importing.apply(json.loads(path.read_bytes()), site=site))
    exported, exporting = timed(lambda: importing.export(site, scenario))
    if again.changed or exported != document:
        raise RuntimeError(f"{path} did not survive the database.")
    _, editing_one = timed(lambda: editing.create_records(site, "halls", [{"name": "One more"}]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    records = sum(len(document.get(table, ())) for table in TABLES)
    return [document["site"], f"{records:,}", creating, repeating, exporting, editing_one, f"{peak:.0f}"]


def write_own_sites(folder: Path) -> list[Path]:
    sites = [synthetic_site("building"), synthetic_site("campus"), *map(site_with_devices, (10_000, 100_000))]
    for index, site in enumerate(sites):
        (folder / f"{index}.json").write_text(json.dumps(site))
    return sorted(folder.glob("*.json"))


def in_new_process(work: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sites", nargs="*", type=Path, help="site files to time as well as the generated ones")
    given = parser.parse_args().sites
    print("Seconds of wall time (CPU time).\n")
    print("| Site | Records | Import | Same file again | Export | One edit | Peak MB |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for index, path in enumerate([*in_new_process(write_own_sites, Path(folder)), *given]):
            print("| " + " | ".join(in_new_process(measure, path, f"{folder}/data-{index}")) + " |", flush=True)


if __name__ == "__main__":
    main()
