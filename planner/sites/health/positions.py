"""Positions that take no new rack for want of a feed, a zone or a pod, and those that are held twice."""

from collections.abc import Iterator

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import holds_positions, share_positions
from inventory.sitefile.schema import POSITIONS
from planner.sites.health.finding import Finding

# Once the site has any record of the table, a position needs the field.
NEEDS = (
    ("power_nodes", "feeds", "It has no feeds, so plans put no rack here."),
    ("cooling_zones", "air_zone", "It has no air zone, so plans put no rack here."),
    ("pods", "pod", "It is in no pod while the site has pods, so plans put no GPU rack here."),
)


def unusable_positions(site: Document) -> Iterator[Finding]:
    for span in site.get("positions", ()):
        for table, field, sentence in NEEDS:
            if site.get(table) and field not in span and not span.get("blocked"):
                yield Finding("positions", POSITIONS.title_of(span), field, sentence)


def reserved_twice(site: Document) -> Iterator[Finding]:
    halls: dict[str, list[Record]] = {}
    for held in site.get("reservations", ()):
        if holds_positions(held):
            earlier = halls.setdefault(held["hall"], [])
            if other := next((each for each in earlier if share_positions(held, each)), None):
                sentence = f"It holds positions that '{other['name']}' holds too."
                yield Finding("reservations", held["name"], "first", sentence, ("reservations", other["name"], "first"))
            earlier.append(held)
