"""The next size that can be bought, so that advice proposes a 2,500 kW UPS and not one of 2,111 kW."""

import math
from fractions import Fraction

from optimizer.site.amounts import exact
from optimizer.site.hardware import Record

# Estimates of what is sold: breakers in amps, and the steps of other plant within each power of ten.
BREAKERS = [16, 20, 30, 32, 40, 50, 60, 63, 80, 100, 125, 160, 200, 225, 250, 400, 600, 630, 800, 1000, 1200, 1250]
BREAKERS += [1600, 2000, 2500, 3000, 3200, 4000, 5000, 6300]
STEPS = (100, 125, 150, 200, 250, 300, 400, 500, 600, 750, 800, 1000)


def standard_size(table: str, record: Record, field: str, needed: int) -> tuple[float, str]:
    """The figure to propose, and what it is made of, if the record says. A budget may have any size."""
    rated = exact(record[field])
    if table == "power_nodes" and field == "capacity_kw" and record.get("amps") and rated:
        for amps in BREAKERS:
            if (kw := math.floor(rated * amps / exact(record["amps"]) * 10) / 10) >= needed:
                return kw, f"{amps:,} A"
    if table == "cooling_zones" and record.get("units") and rated:
        working = record["units"] - record.get("spare_units", 0)
        more = math.ceil(needed * working / rated) - working
        return math.ceil(rated * (working + more) / working), f"{more:,} more unit{'s' * (more != 1)}"
    if table not in ("power_nodes", "cooling_zones"):
        return needed, ""
    scale = Fraction(10) ** (len(str(needed)) - 3)
    return next(math.ceil(step * scale) for step in STEPS if step * scale >= needed), ""
