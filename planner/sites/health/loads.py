"""Loads that are above a limit today, and loads that nobody knows."""

from collections.abc import Iterator

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import SpanIndex
from inventory.sitefile.resolution import unknown_draws
from inventory.sitefile.schema import POSITIONS
from optimizer.site.kinds import SHARED_KINDS
from planner.sites.health.finding import Finding


def overloads(limits: list[Record]) -> Iterator[Finding]:
    """From the limits of a survey."""
    for limit in limits:
        table, field = ((kind := SHARED_KINDS[limit["kind"]]).table, kind.field)
        title = f"{limit['hall']} / {limit['name']}" if table == "rows" else limit["name"]
        failure = limit["failure"]
        if limit["headroom"] < 0:
            yield Finding(table, title, field, f"It carries {_excess(limit, limit['unit'])}.")
        elif failure and failure["headroom"] < 0:
            sentence = f"If {failure['failed']} fails, it carries {_excess(failure, limit['unit'])}."
            yield Finding(table, title, "failover_kw", sentence)


def _excess(level: Record, unit: str) -> str:
    load, limit, over = (f"{_plain(amount)} {unit}" for amount in (level["load"], level["limit"], -level["headroom"]))
    return f"{load} against a limit of {limit}, which is {over} too much"


def _plain(amount: float) -> str:
    return f"{amount:,.3f}".rstrip("0").rstrip(".") if amount >= 0.001 else f"{amount:g}"


def racks_above_their_positions(resolved: Document) -> Iterator[Finding]:
    runs = SpanIndex(resolved.get("positions", ()))
    for rack in resolved.get("racks", ()):
        run = runs.find(rack["hall"], rack["row"], rack["number"]) or {}
        for field, rating, verb, unit in (
            ("power_kw", "max_kw", "draws", "kW"),
            ("weight_kg", "max_kg", "weighs", "kg"),
        ):
            if rating in run and rack.get(field, 0) > run[rating]:
                sentence = f"It {verb} {_plain(rack[field])} {unit} on a position for {_plain(run[rating])} {unit}."
                yield Finding("racks", rack["name"], field, sentence, ("positions", POSITIONS.title_of(run), rating))


def unknown(site: Document) -> Iterator[Finding]:
    types = {device["name"]: device.get("device_type") for device in site.get("devices", ())}
    default = site.get("default_device_watts")
    outcome = "The site cannot be planned until it has one." if default is None else f"{default:,} W is assumed."
    for name in unknown_draws(site):
        also = ("device_types", types[name], "power_watts") if types[name] else None
        yield Finding("devices", name, "power_watts", f"It has no draw. {outcome}", also)
