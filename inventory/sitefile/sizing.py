"""Rack types against the size of positions."""

import math
from collections.abc import Iterable, Iterator

from inventory.sitefile.catalogue import display_name
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import SpanIndex
from inventory.sitefile.schema import HALLS, records_of
from inventory.sitefile.sizes import MAX_WIDTH_POSITIONS

# A 24-inch cabinet is 0.61 m wide, and nobody gives it two positions of 0.6 m.
WIDTH_SLACK_M = 0.015


def widened(document: Document) -> dict[str, int]:
    """The builds' rack types that state no `width_positions` and fit no one position, and how many they need."""
    used = {build["rack_type"] for build in records_of(document, "builds")}
    halls = {hall["name"]: HALLS.value(hall, "rack_width_m") for hall in document.get("halls", ())}
    spans = (span for span in document.get("positions", ()) if not span.get("blocked"))
    widest = max((span.get("width_m", halls[span["hall"]]) for span in spans), default=math.inf) or math.inf
    return {
        frame["name"]: needed
        for frame in document.get("rack_types", ())
        if frame["name"] in used and "width_positions" not in frame
        if 1 < (needed := math.ceil((frame.get("width_m", 0) - WIDTH_SLACK_M) / widest)) <= MAX_WIDTH_POSITIONS
    }


def with_widths(document: Document) -> Document:
    if not (widths := widened(document)):
        return document
    frames = [
        frame | {"width_positions": widths[frame["name"]]} if frame["name"] in widths else frame
        for frame in document["rack_types"]
    ]
    return document | {"format": max(document.get("format", 1), 2), "rack_types": frames}


def oversize(frame: Record, span: Record, hall: Record) -> Iterator[tuple[str, float, float]]:
    """Each way in which a rack type is larger than its positions: `wide` or `deep`, its size, and theirs."""
    for field, word, count in (("width_m", "wide", frame.get("width_positions", 1)), ("depth_m", "deep", 1)):
        room = round(count * span.get(field, HALLS.value(hall, f"rack_{field}")), 6)
        if frame.get(field, 0) > room:
            yield word, frame[field], room


def how_to_fit(frame: Record, word: str, size: float, room: float) -> str:
    """The remedy for what `oversize` found."""
    if word == "wide" and size - room > WIDTH_SLACK_M:
        needed = math.ceil((size - WIDTH_SLACK_M) / room * frame.get("width_positions", 1))
        return f"Set the rack type's width_positions to {needed}, or correct the positions' width."
    return "Correct the positions' size, or choose another rack type."


def too_wide(document: Document, racks: Iterable[Record]) -> list[str]:
    """A sentence for each rack type of a plan's new `racks` that would overlap its neighbours."""
    halls, frames = ({each["name"]: each for each in document.get(table, ())} for table in ("halls", "rack_types"))
    types = {build["name"]: frames[build["rack_type"]] for build in records_of(document, "builds")}
    spans, sentences = SpanIndex(document.get("positions", ())), {}
    for rack in racks:
        frame, span = types.get(rack.get("build")), spans.find(rack["hall"], rack["row"], rack["number"])
        for word, size, room in oversize(frame, span, halls[rack["hall"]]) if frame and span else ():
            if frame and word == "wide" and size - room > WIDTH_SLACK_M:
                sentences[frame["name"]] = (
                    f"A rack of type {display_name(frame['name'])} is {size:g} m wide, and the plan gives it "
                    f"{room:g} m. {how_to_fit(frame, word, size, room)} Then plan again."
                )
    return list(sentences.values())
