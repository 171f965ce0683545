"""Times `hallplan plan --readings` on a year of 15-minute readings for 1,000 racks: python -m benchmarks.readings"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from inventory.generator.synthetic import synthetic_site

RACKS, STEPS, STEPS_AT_ONCE = 1_000, 365 * 96, 960


def write_readings(folder: Path, stated_kw: dict[str, float]) -> None:
    rng, times = np.random.default_rng(0), pd.date_range("2026-01-01", periods=STEPS, freq="15min").astype(str)
    with (folder / "wide.csv").open("w") as wide, (folder / "long.csv").open("w") as long:
        wide.write(",".join(["Time", *(f"{rack} (W)" for rack in stated_kw)]) + "\n")
        long.write("Time,Rack,Power (W)\n")
        for start in range(0, STEPS, STEPS_AT_ONCE):
            some = times[start : start + STEPS_AT_ONCE]
            watts = rng.uniform(300, 700, (len(some), RACKS)) * list(stated_kw.values())
            for moment, row in zip(some, watts.astype(int).tolist(), strict=True):
                wide.write(f"{moment},{','.join(map(str, row))}\n")
                long.write("".join(f"{moment},{rack},{each}\n" for rack, each in zip(stated_kw, row, strict=True)))


def main() -> None:
    site = synthetic_site("campus")
    site["racks"] = [rack for rack in site["racks"] if rack.get("power_kw")]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "site.json").write_text(json.dumps(site))
        write_readings(folder, {rack["name"]: rack["power_kw"] for rack in site["racks"][:RACKS]})
        for name in ("wide.csv", "long.csv"):
            command = [Path(sys.executable).with_name("hallplan"), "plan", "site.json", "--readings", name]
            began = time.perf_counter()
            child = subprocess.Popen([*command, "--time-limit", "10"], cwd=folder, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                raise SystemExit(f"The command failed on {name}.")
            megabytes, seconds = (folder / name).stat().st_size / 1e6, time.perf_counter() - began
            print(f"{name}, {megabytes:,.0f} MB: {seconds:.0f} s, {usage.ru_maxrss / 1024:,.0f} MB at the peak")


if __name__ == "__main__":
    main()
