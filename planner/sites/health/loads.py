"""Loads that are above a limit today, and loads that nobody knows."""

import math
from collections.abc import Iterator

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import SpanIndex, numbers_under
from inventory.sitefile.resolution import unknown_draws
from inventory.sitefile.schema import POSITIONS
from optimizer.site.kinds import POSITION_KINDS, SHARED_KINDS
from optimizer.site.words import sentence
from planner.sites.health.finding import Finding


def overloads(limits: list[Record]) -> Iterator[Finding]:
    """From the limits of a survey."""
    for limit in limits:
        kind = SHARED_KINDS[limit["kind"]]
        title = f"{limit['hall']} / {limit['name']}" if limit["hall"] else limit["name"]
        failure = limit["failure"]
        if limit["headroom"] < 0 and (limit["kind"] == "stretch" or limit.get("kept")):
            when = f"On {limit['kept_for']}, " if limit.get("kept") else ""
            text = f"{when}{limit['label']} is {_plain(-limit['headroom'])} {limit['unit']} over its limit"
            yield Finding(
                kind.table, limit["hall"] if limit["kind"] == "stretch" else title, kind.field, sentence(text)
            )
        elif limit["headroom"] < 0:
            yield Finding(kind.table, title, kind.field, f"It carries {_excess(limit, limit['unit'])}.")
        elif failure and failure["headroom"] < 0:
            text = f"If {failure['failed']} fails, it carries {_excess(failure, limit['unit'])}."
            text += f" That includes the room kept for {limit['kept_for']}." if limit.get("kept") else ""
            yield Finding(kind.table, title, "failover_kw", text)


def _excess(level: Record, unit: str) -> str:
    load, limit, over = (f"{_plain(amount)} {unit}" for amount in (level["load"], level["limit"], -level["headroom"]))
    return f"{load} against a limit of {limit}, which is {over} too much"


def _plain(amount: float) -> str:
    return f"{amount:,.3f}".rstrip("0").rstrip(".") if amount >= 0.001 else f"{amount:g}"


def racks_above_their_positions(resolved: Document) -> Iterator[Finding]:
    """A wide rack hooks up at its first position, and spreads its weight and its heat to air over all."""
    spans = SpanIndex(resolved.get("positions", ()))
    for rack in resolved.get("racks", ()):
        numbers, power = numbers_under(rack), rack["power_kw"]
        under = list(spans.touching(rack["hall"], rack["row"], (numbers[0], numbers[-1])))
        amounts = rack | {"power_kw": max(power, rack.get("circuit_peak_kw", 0))}
        amounts["air_kw"] = power * (1 - rack.get("liquid_share", 0))
        for kind in POSITION_KINDS.values():
            width = len(numbers) if kind.spreads else 1
            span = min(under if kind.spreads else under[:1], key=lambda span: span.get(kind.field, math.inf))
            if (amount := round(amounts.get(kind.rack_field, 0) / width, 9)) > (most := span.get(kind.field, math.inf)):
                verb = "gives the air" if kind.rack_field == "air_kw" else f"{kind.rack_verb}s"
                where = "a position" if width == 1 else f"each of its {width} positions, and one is"
                text = f"It {verb} {_plain(amount)} {kind.unit} on {where} for {_plain(most)} {kind.unit}."
                field = "power_kw" if kind.rack_field == "air_kw" else kind.rack_field
                yield Finding("racks", rack["name"], field, text, ("positions", POSITIONS.title_of(span), kind.field))


def above_stated(resolved: Document) -> Iterator[Finding]:
    over = (rack for rack in resolved.get("racks", ()) if rack.get("measured_kw", 0) > rack["power_kw"])
    for rack in sorted(over, key=lambda rack: rack["power_kw"] - rack["measured_kw"]):
        sentence = f"It was measured at {_plain(rack['measured_kw'])} kW, and states {_plain(rack['power_kw'])} kW."
        yield Finding("racks", rack["name"], "power_kw", sentence)


def unknown(site: Document) -> Iterator[Finding]:
    types = {device["name"]: device.get("device_type") for device in site.get("devices", ())}
    default = site.get("default_device_watts")
    outcome = "The site cannot be planned until it has one." if default is None else f"{default:,} W is assumed."
    for name in unknown_draws(site):
        also = ("device_types", types[name], "power_watts") if types[name] else None
        yield Finding("devices", name, "power_watts", f"It has no draw. {outcome}", also)
