"""Two racks that state 15 kW each, and take turns to draw 10 and 2 kW for two days."""

from datetime import datetime, timedelta

from tests.runs import samples

TIMES = [datetime(2026, 2, 3) + timedelta(minutes=15 * step) for step in range(192)]
KW = {"R1": [10, 2] * 96, "R2": [2, 10] * 96}


def metered_site(**scenario):
    racks = [{"name": f"R{n}", "hall": "North", "row": "A", "number": n, "power_kw": 15} for n in (1, 2)]
    return samples.site(**scenario) | {"format": 2, "racks": racks}


def long_csv():
    rows = (f"{time},{rack},{KW[rack][step]}\n" for step, time in enumerate(TIMES) for rack in KW)
    return "Time,Rack,Power (kW)\n" + "".join(rows)


def wide_csv(columns, times=TIMES):
    rows = [("Time", *columns), *zip(times, *columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)
