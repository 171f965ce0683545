"""The PDUs or power shelves on each feed of an arriving rack: those that its type names, or the smallest that do."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from inventory.sitefile.catalogue import CATALOGUE, display_name
from optimizer.site.cords import Draw, Mains, Pdu, Share, cord_overload, shares_of, total_kw
from planner.planning.naming import Record
from planner.planning.planned_site import Rack

BUILT_IN = tuple(map(Pdu.of, CATALOGUE["rack_pdus"].values()))
MOST_CORDS = 12  # on one feed
LARGEST_PLUG_AMPS = 125
# Where a feed gives no derating, only these are taken for IEC circuits. 415 V is common in North America too.
IEC_VOLTS = {1: range(220, 231), 3: range(380, 401)}


class Kit(NamedTuple):
    """What one feed gets. Without a voltage, or a PDU that takes it, the feed counts as one cord."""

    share: Share
    mains: Mains | None
    draw: Draw
    pdu: Pdu | None
    cords: int
    is_named: bool


def kits_of(rack: Rack) -> list[Kit]:
    problem, needs = rack.layout.site.problem, rack.placed.needs
    # A site without power nodes has no feeds to name, and the rack is taken to get enough.
    found = shares_of(problem.power, rack.placed.hookup.feeds, needs.live_feeds)
    order = rack.feeds
    shares = sorted(found, key=lambda share: order.index(share.feed) if share.feed else 0)
    if needs.corded:
        cording, servers = needs.corded
        draw, cords = Draw(rack.peak_kw, servers, cording.server_kw, cording.supplies), cording.cords_on_one_of
        return [Kit(each, problem.mains.get(each.feed), draw, cording.pdu, cords(each.feeds), True) for each in shares]
    draw, on_busbar = Draw(rack.peak_kw), False
    if rack.build:
        profile, overhead_kw = rack.build.profile, rack.build.rack_type.get("overhead_watts", 0) / 1000
        server_kw = (rack.peak_kw - overhead_kw) / rack.servers
        draw, on_busbar = (
            Draw(rack.peak_kw, rack.servers, server_kw, profile.get("power_supplies", 0)),
            _has_busbar(profile),
        )
    own, kits = tuple(map(Pdu.of, rack.layout.document.get("rack_pdus", ()))), []
    for share in shares:
        mains = problem.mains.get(share.feed)
        unnamed = Share(None, share.feeds, share.live)
        pdu, count = _smallest(own, draw, mains, unnamed, on_busbar) if mains else (None, 1)
        kits.append(Kit(share, mains, draw, pdu, count, False))
    return kits


def _has_busbar(profile: Record) -> bool:
    """A site's copy may be older than the catalogue's count of supplies."""
    known = {**CATALOGUE["server_profiles"].get(profile["name"], {}), **profile}
    if "power_supplies" in known:
        return known["power_supplies"] == 0
    return known.get("nvlink_gpus", 0) > known["gpus"]


@lru_cache(maxsize=1024)
def _smallest(own: tuple[Pdu, ...], draw: Draw, mains: Mains, share: Share, on_busbar: bool) -> tuple[Pdu | None, int]:
    """The fewest cords, then the site's own before the catalogue's, then the lowest rating."""
    derating = mains.derating or (1 if round(mains.volts) in IEC_VOLTS[mains.phases] else 0.8)
    names = {pdu.name for pdu in own}
    listed = (pdu for pdu in BUILT_IN if pdu.name not in names and pdu.derating <= max(derating, 0.8))
    usable = [pdu for pdu in (*own, *listed) if pdu.takes(mains)]
    shelves = [pdu for pdu in usable if pdu.shelf] if on_busbar else []
    offered = shelves or [pdu for pdu in usable if not pdu.shelf]
    offered.sort(key=lambda pdu: (pdu not in own, pdu.derating < derating, pdu.amps, pdu.max_kw))
    if mains.amps and not mains.is_shared and mains.amps <= LARGEST_PLUG_AMPS:
        # The circuit is the rack's own whip, so the plug must suit its breaker.
        for pdu in sorted((pdu for pdu in offered if pdu.amps >= mains.amps), key=lambda pdu: pdu.amps):
            outlasts = pdu.usable_amps >= mains.breaker_limit(in_failure=True)
            within_kw = total_kw(draw.fullest(mains, share.feeds, 1)) / share.live <= pdu.max_kw
            if (outlasts and within_kw) or not cord_overload(pdu, 1, draw, mains, share):
                return pdu, 1
    fits = (
        (pdu, cords)
        for cords in range(1, MOST_CORDS + 1)
        for pdu in offered
        if not cord_overload(pdu, cords, draw, mains, share)
    )
    return next(fits, (None, 1))


def described(pdus: Iterable[Pdu | None]) -> str:
    """How many of which, from the PDU of each cord. Empty if none is known."""
    return " and ".join(f"{count} × {display_name(pdu.name)}" for pdu, count in Counter(pdus).items() if pdu)
