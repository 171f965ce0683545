"""Runs every check on a site. The result is kept with the site's survey, so it is worked out once for a revision."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.notices import notices
from optimizer.site.dates import first_day
from planner.sites.health import guesses, loads, positions
from planner.sites.health.feeds import Wiring
from planner.sites.health.finding import Finding

FIRST_SHOWN = 5


class Check(NamedTuple):
    title: str
    tone: str
    advice: str


CHECKS = {
    "overloads": Check(
        "Overloaded today",
        "error",
        "Correct the limit if it is wrong. Otherwise move load away: plans put nothing new on an overloaded limit.",
    ),
    "above-stated": Check(
        "Racks that draw more than they state",
        "warning",
        "Raise the rack's power, or correct the measurement. Plans on stated load count too little for it.",
    ),
    "single-fed": Check("Single-fed racks", "warning", "Give the rack, or its positions, a feed from another source."),
    "shared-upstream": Check(
        "Feeds that share an upstream node",
        "warning",
        "Feed the rack from another source, correct a node's parent, or mark the node as an accepted common point.",
    ),
    "unknown-draws": Check(
        "Unknown draws",
        "error",
        "Give the draw on the device, or once on its type. The site's settings can hold a default for all of them.",
    ),
    "too-few-feeds": Check(
        "GPU servers short of feeds",
        "warning",
        "Such a server slows down or stops. It needs one more independent feed than its supplies need live.",
    ),
    "unusable": Check(
        "Positions shut out of plans",
        "warning",
        "Once a site has any power node, cooling zone or pod, each position needs one. Give it under Edit floor.",
    ),
    "assumed": Check(
        "Assumed figures",
        "info",
        "Plans rest on these guesses. Correct or confirm each in its form, and confirm positions under Edit floor.",
    ),
    "other": Check(
        "Also worth checking", "info", "Figures that planning needs, and records that may not do what was meant."
    ),
}


def examine(site: Document, resolved: Document | None, limits: list[Record]) -> dict[str, Any]:
    """`health` sums up, and `health/KIND` lists. `resolved` is None where loads cannot be worked out."""
    wiring, resolved = Wiring(_without_retired(site)), resolved and _without_retired(resolved)
    unwired = "" if wiring.tree else "The site has no power nodes."
    unloaded = "" if resolved else "Loads cannot be worked out until the unknown figures below are given."
    searches: dict[str, tuple[str, Callable[[], Iterable[Finding]]]] = {
        "overloads": (unloaded, lambda: [*loads.overloads(limits), *loads.racks_above_their_positions(resolved or {})]),
        "above-stated": (unloaded, lambda: loads.above_stated(resolved or {})),
        "single-fed": (unwired, wiring.single_fed),
        "shared-upstream": (unwired, wiring.shared_upstream),
        "unknown-draws": ("", lambda: loads.unknown(site)),
        "too-few-feeds": (unwired, wiring.starved_servers),
        "unusable": ("", lambda: positions.unusable_positions(site)),
        "assumed": ("", lambda: guesses.assumed(site)),
        "other": ("", lambda: [*_other_notices(site), *positions.reserved_twice(site)]),
    }
    pieces: dict[str, Any] = {"health": {}}
    for kind, (unchecked, search) in searches.items():
        pieces[f"health/{kind}"] = found = [] if unchecked else [finding._asdict() for finding in search()]
        pieces["health"][kind] = {"count": len(found), "unchecked": unchecked, "first": found[:FIRST_SHOWN]}
    return pieces


def _without_retired(site: Document) -> Document:
    """Racks that are booked stay in, since what is wrong with them can still be put right."""
    day = first_day(site)
    return site | {"racks": [rack for rack in site.get("racks", ()) if rack.get("retire_on", "never") > day]}


def _other_notices(site: Document) -> Iterator[Finding]:
    covered = False
    for notice in notices(site):
        # A notice with no table only counts more of the kind before it.
        if notice.table:
            covered = (notice.table, notice.field) in (("devices", "power_watts"), ("racks", "feeds"))
        if not covered:
            yield Finding(notice.table, notice.record, notice.field, f"{notice.message} {notice.remedy}".strip())
