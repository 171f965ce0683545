"""Loads that are above a limit today, and loads that nobody knows."""

import math
from collections.abc import Iterator

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import SpanIndex
from inventory.sitefile.resolution import unknown_draws
from inventory.sitefile.schema import POSITIONS
from optimizer.site.kinds import POSITION_KINDS, SHARED_KINDS
from planner.sites.health.finding import Finding


def overloads(limits: list[Record]) -> Iterator[Finding]:
    """From the limits of a survey."""
    for limit in limits:
        kind = SHARED_KINDS[limit["kind"]]
        title = f"{limit['hall']} / {limit['name']}" if limit["hall"] else limit["name"]
        failure = limit["failure"]
        if limit["headroom"] < 0:
            yield Finding(kind.table, title, kind.field, f"It carries {_excess(limit, limit['unit'])}.")
        elif failure and failure["headroom"] < 0:
            sentence = f"If {failure['failed']} fails, it carries {_excess(failure, limit['unit'])}."
            yield Finding(kind.table, title, "failover_kw", sentence)


def _excess(level: Record, unit: str) -> str:
    load, limit, over = (f"{_plain(amount)} {unit}" for amount in (level["load"], level["limit"], -level["headroom"]))
    return f"{load} against a limit of {limit}, which is {over} too much"


def _plain(amount: float) -> str:
    return f"{amount:,.3f}".rstrip("0").rstrip(".") if amount >= 0.001 else f"{amount:g}"


def racks_above_their_positions(resolved: Document) -> Iterator[Finding]:
    spans = SpanIndex(resolved.get("positions", ()))
    for rack in resolved.get("racks", ()):
        span = spans.find(rack["hall"], rack["row"], rack["number"]) or {}
        for kind in POSITION_KINDS.values():
            if (amount := rack.get(kind.rack_field, 0)) > (most := span.get(kind.field, math.inf)):
                sentence = (
                    f"It {kind.rack_verb}s {_plain(amount)} {kind.unit} on a position for {_plain(most)} {kind.unit}."
                )
                also = "positions", POSITIONS.title_of(span), kind.field
                yield Finding("racks", rack["name"], kind.rack_field, sentence, also)


def unknown(site: Document) -> Iterator[Finding]:
    types = {device["name"]: device.get("device_type") for device in site.get("devices", ())}
    default = site.get("default_device_watts")
    outcome = "The site cannot be planned until it has one." if default is None else f"{default:,} W is assumed."
    for name in unknown_draws(site):
        also = ("device_types", types[name], "power_watts") if types[name] else None
        yield Finding("devices", name, "power_watts", f"It has no draw. {outcome}", also)
