"""How long a site takes to import and export, and how much memory that needs.

    python -m benchmarks.spreadsheets [--devices 10000 100000] [SITE ...]

Each import is one `hallplan import` into an empty install, start-up included. With no SITE, a synthetic campus is used.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inventory.files.writing import save_site
from inventory.generator.synthetic import synthetic_site
from inventory.intake import load_site
from inventory.sitefile.fields import Document

DEVICES_PER_RACK = 20
RACKS_PER_ROW = 25
SUFFIXES = (".json", ".xlsx", ".zip")


def site_with_devices(count: int) -> Document:
    """Every device has a name, a draw and an id of its own, so that nothing is saved by repetition."""
    chance = random.Random(count)
    racks = [
        {"name": f"R{index}", "hall": "H", "row": f"{index // RACKS_PER_ROW}", "number": index % RACKS_PER_ROW + 1}
        for index in range(-(-count // DEVICES_PER_RACK))
    ]
    rows = dict.fromkeys(rack["row"] for rack in racks)
    devices = [
        {
            "name": f"server-{index:06}",
            "rack": f"R{index // DEVICES_PER_RACK}",
            "device_type": "2U server",
            "position_u": index % DEVICES_PER_RACK * 2 + 1,
            "power_watts": chance.randrange(2_000, 9_000) / 10,
            "external_id": f"{chance.getrandbits(48):012x}",
        }
        for index in range(count)
    ]
    return {
        "site": f"{count} devices",
        "halls": [{"name": "H"}],
        "positions": [{"hall": "H", "row": row, "first": 1, "last": RACKS_PER_ROW} for row in rows],
        "racks": racks,
        "device_types": [{"name": "2U server", "height_u": 2, "weight_kg": 25}],
        "devices": devices,
    }


def hallplan(data: Path, *words: str | Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes of one command."""
    started = time.perf_counter()
    environment = os.environ | {"HALLPLAN_DATA": str(data)}
    process = subprocess.Popen([sys.executable, "-m", "planner", *words], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"hallplan {words[0]} failed.")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak


def measure(name: str, document: Document) -> None:
    for suffix in SUFFIXES:
        with tempfile.TemporaryDirectory() as temporary:
            path, data = Path(temporary, f"site{suffix}"), Path(temporary, "data")
            started = time.process_time()
            save_site(document, path)
            writing = time.process_time() - started
            hallplan(data, "token", "benchmark")  # Makes the database, which is not what is timed.
            wall, cpu, peak = hallplan(data, "import", path)
            size = path.stat().st_size / 2**20
            print(
                f"| {name} | {suffix} | {size:.1f} | {wall:.1f} | {cpu:.1f} | {peak:.0f} | {writing:.1f} |", flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sites", metavar="SITE", type=Path, nargs="*")
    parser.add_argument("--devices", type=int, nargs="*", default=[10_000, 100_000])
    arguments = parser.parse_args()
    print("| Site | Form | File, MB | Import, s | Import, CPU s | Peak, MB | Writing, CPU s |\n" + "|---" * 7 + "|")
    for path in arguments.sites:
        measure(path.stem, load_site(path))
    if not arguments.sites:
        measure("synthetic campus", synthetic_site("campus"))
    for count in arguments.devices:
        measure(f"{count:,} devices", site_with_devices(count))


if __name__ == "__main__":
    main()
