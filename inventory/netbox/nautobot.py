"""Nautobot's places as NetBox's: its outermost location is the site, and a rack group is a location inside."""

import re
from collections.abc import Sequence

from inventory.netbox.items import Item

OWN_HEADERS = frozenset({"rack_name", "rack_group", "location_type", "natural_slug", "composite_key"})
PLACED = ("racks", "devices", "power-panels", "power-feeds", "power-ports", "rack-reservations")
# 2.x names a location by a column for each one above it. A port or a feed has only its owner's.
OWNERS = ("", "device__", "power_panel__", "rack__rack_group__")
ANCESTOR = "ancestor "


def is_its(headers: Sequence[str]) -> bool:
    names = set(headers)
    return bool(names & OWN_HEADERS) or {"group", "type", "u_height"} <= names or any("__name" in h for h in names)


def ancestor_columns(headers: Sequence[str]) -> dict[str, int]:
    """From the location itself, number 0, outward."""
    for owner in OWNERS:
        pattern = re.compile(f"{owner}location((?:__parent)*)__name")
        found = {
            match[1].count("parent"): at for at, title in enumerate(headers) if (match := pattern.fullmatch(title))
        }
        if found:
            return {f"{ANCESTOR}{depth}": found[depth] for depth in sorted(found)}
    return {}


def place_all(lists: dict[str, list[Item]]) -> None:
    """Gives each object a site and a location, and puts locations that nest by id in place of Nautobot's own."""
    parents: dict[str, set[str]] = {}
    for location in lists["locations"]:
        parents.setdefault(location.name, set()).add(location.text("parent"))
    locations: dict[str, Item] = {}
    for item in (item for kind in PLACED for item in lists[kind]):
        if not (path := _path(item, parents)):
            continue
        place = None
        for depth in range(2, len(path) + 1):
            values = {"name": path[depth - 1], "id": " / ".join(path[:depth]), "site": path[0], "parent": place}
            place = locations.setdefault(str(values["id"]), item.like("locations", values)).values
        item.values = {**item.values, "site": path[0], "location": place}
    lists["locations"] = list(locations.values())


def _path(item: Item, parents: dict[str, set[str]]) -> list[str]:
    ancestors = [text for name in item.values if name.startswith(ANCESTOR) and (text := item.text(name))]
    path = ancestors[::-1] or [text for text in [item.text("location")] if text]
    while path and len(above := parents.get(path[0], set())) == 1 and (parent := min(above)) not in ("", *path):
        path.insert(0, parent)
    site, group = item.text("site"), item.text("rack_group")
    return [site] * bool(site and [site] != path[:1]) + path + [group] * bool(group and [group] != path[-1:])
