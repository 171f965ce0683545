"""Puts meter readings into a planning document. Needs no Django."""

from collections.abc import Collection, Mapping

from inventory.files.asking import counted, listed
from inventory.readings.demand import Demand, date_of, side_by_side
from inventory.sitefile.fields import Document
from inventory.sitefile.resolution import resolve
from inventory.sitefile.schema import SCENARIO
from inventory.sitefile.values import whole_if_can

ENOUGH_DAYS = 30  # NEC 220.87


def counts_measured(site: Document) -> bool:
    return site.get("scenario", {}).get("existing_load") == "measured"


def resolve_metered(site: Document, demands: Mapping[str, Demand], coarse: Collection[str] = ()) -> Document:
    """As `resolve`, with what the readings show. The racks in `coarse` were read less often than every 15 minutes."""
    if not (demands and counts_measured(site)):
        return resolve(site)
    from optimizer.site.coincidence import reliefs
    from optimizer.site.reading import read_problem

    peaks = {name: whole_if_can(demand.peak_kw) for name, demand in demands.items()}
    racks = [
        rack | {"measured_kw": max(peaks[rack["name"]], rack.get("measured_kw", 0))} if rack["name"] in peaks else rack
        for rack in site.get("racks", ())
    ]
    document = resolve(site | {"racks": racks})
    # If a higher demand is on record than the readings hold, they cannot say when it comes.
    used = {
        rack["name"]: demands[rack["name"]]
        for rack in document["racks"]
        if rack["name"] in peaks and rack["measured_kw"] == peaks[rack["name"]]
    }
    if not used:
        return document
    days, watts = side_by_side(used)
    factor = SCENARIO.value(site["scenario"], "measured_factor")
    found = reliefs(document, read_problem(document | {"scenario": {}}), watts, factor)
    found |= {"racks": len(used), "first": str(date_of(days[0])), "last": str(date_of(days[-1]))}
    days_read = {name: demand.days_read for name, demand in used.items()}
    return document | {
        "coincidence": found | {"warnings": doubts(days_read, [name for name in used if name in coarse])}
    }


def doubts(days_read: Mapping[str, float], coarse: Collection[str]) -> list[str]:
    """Why the readings may have missed the peak."""
    found = []
    if short := sorted(
        (name for name, days in days_read.items() if round(days) < ENOUGH_DAYS), key=days_read.__getitem__
    ):
        found.append(
            f"Under {ENOUGH_DAYS} days of readings for {counted(len(short), 'rack')}, and as few as "
            f"{days_read[short[0]]:.3g}: {listed(short)}. A higher peak may have been missed."
        )
    if coarse:
        found.append(
            f"Readings more than 15 minutes apart for {counted(len(coarse), 'rack')}: {listed(coarse)}. "
            "The 15-minute peak may be higher."
        )
    return found
