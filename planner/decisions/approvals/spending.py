"""What a plan uses up of a scenario, and how it is given back. Works on records, and needs no Django.

A *usage* lists a plan's `servers` by build, its `orders`, and the `places` that it fills. *Taken* is a list of what
one scenario lost to it: an `amount` of a record's `field`, or a whole `record` of a table.
"""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import SpanIndex
from inventory.store.renames import Renames
from optimizer.site.words import counted
from planner.planning.naming import place_of

CONTENTS = ("build", "servers", "support")
AMOUNTS = {
    "supply": "{servers} of the supply of build {name}",
    "at_least": "{servers} of the least that build {name} needs",
    "servers": "{servers} of the supply of {server_profile}",
    "racks": "{racks} of order {name}",
}


def usage(scenario: Record, plan: Document) -> Record:
    profiles = {build["name"]: build["server_profile"] for build in scenario["builds"]}
    servers: Counter[str] = Counter()
    for rack in plan["racks"]:
        if rack.get("build"):
            servers[rack["build"]] += rack["servers"]
    orders = Counter((rack["order"], rack["build"]) for rack in plan["racks"] if rack.get("order"))
    kept = ("hall", "row", "number", "pinned", *CONTENTS)
    return {
        "servers": [{"build": name, "server_profile": profiles[name], "servers": n} for name, n in servers.items()],
        "orders": [
            {"name": name, "build": build, "server_profile": profiles[build], "racks": racks}
            for (name, build), racks in orders.items()
        ],
        "places": [{name: each[name] for name in kept if name in each} for each in (*plan["racks"], *plan["moves"])],
    }


def build_in(scenario: Record, name: str, profile: str) -> Record | None:
    """Found by name or, if it was renamed, as the only build with its profile."""
    alike = [build for build in scenario.get("builds", ()) if build["server_profile"] == profile]
    return next((build for build in alike if build["name"] == name), alike[0] if len(alike) == 1 else None)


def spend(scenario: Record, used: Record, earlier: Iterable[Record] = ()) -> tuple[Record, list[Record]]:
    """The scenario that is left, and what was taken. `earlier` is what other approvals have taken from it."""
    left, taken = copy.deepcopy(scenario), list[Record]()

    def lower(record: Record, table: str, field: str, profile: str, wanted: int) -> None:
        if amount := min(wanted, record.get(field) or 0):
            item = {"table": table, "field": field, "name": record.get("name"), "server_profile": profile}
            if not (same := next((each for each in taken if item.items() <= each.items()), None)):
                stock = record[field] + sum(each["amount"] for each in earlier if item.items() <= each.items())
                taken.append(same := item | {"amount": 0, "stock": stock})
            same["amount"] += amount
            record[field] -= amount

    for each in used.get("servers", ()):
        profile = each["server_profile"]
        for field in ("supply", "at_least"):
            lower(build_in(left, each["build"], profile) or {}, "builds", field, profile, each["servers"])
        lower(_supply_of(left, profile) or {}, "profile_supply", "servers", profile, each["servers"])
    for each in used.get("orders", ()):
        build, order = build_in(left, each["build"], each["server_profile"]), _named(left, "orders", each["name"])
        if build and order and order["build"] == build["name"]:
            if order["racks"] > each["racks"]:
                lower(order, "orders", "racks", each["server_profile"], each["racks"])
            else:
                taken.append(_removed(left, "orders", order))
    taken += [_removed(left, "pins", pin) for pin in _pins_met(left.get("pins", []), used.get("places", []))]
    return left, taken


def _named(scenario: Record, table: str, name: str | None) -> Record | None:
    return next((record for record in scenario.get(table, ()) if record["name"] == name), None)


def _supply_of(scenario: Record, profile: str) -> Record | None:
    return next((row for row in scenario.get("profile_supply", ()) if row["server_profile"] == profile), None)


def _removed(scenario: Record, table: str, record: Record) -> Record:
    scenario[table].remove(record)
    build = _named(scenario, "builds", record.get("build")) or {}
    return {"table": table, "record": record, "server_profile": build.get("server_profile")}


def _pins_met(pins: list[Record], places: list[Record]) -> list[Record]:
    """Those on a position that the plan fills, and those whose rack was moved by hand."""
    filled, pinned = set(map(place_of, places)), set(map(place_of, pins))
    moved = Counter(_contents(rack) for rack in places if rack.get("pinned") and place_of(rack) not in pinned)
    met = []
    for pin in pins:
        if place_of(pin) in filled:
            met.append(pin)
        elif moved[_contents(pin)]:
            moved[_contents(pin)] -= 1
            met.append(pin)
    return met


def _contents(rack: Record) -> tuple[object, ...]:
    return tuple(rack.get(name) for name in CONTENTS)


def give_back(scenario: Record, taken: list[Record], spans: SpanIndex) -> tuple[Record, list[Record]]:
    """The scenario with what was taken, and what it has been changed too much to take back."""
    whole = copy.deepcopy(scenario)
    return whole, [
        item for item in taken if not (_restore(whole, item, spans) if "record" in item else _raise(whole, item))
    ]


def _raise(scenario: Record, item: Record) -> bool:
    table, field, profile = item["table"], item["field"], item["server_profile"]
    if table == "builds":
        record = build_in(scenario, item["name"], profile)
    else:
        record = _named(scenario, table, item["name"]) if table == "orders" else _supply_of(scenario, profile)
    if record is None or (field == "supply" and field not in record):
        return False
    # The full figure is back already if the scenario was imported again.
    if record.get(field, 0) != item["stock"]:
        record[field] = record.get(field, 0) + item["amount"]
    return True


def _restore(scenario: Record, item: Record, spans: SpanIndex) -> bool:
    table, record = item["table"], item["record"]
    if "build" in record:
        build, servers = build_in(scenario, record["build"], item["server_profile"]), record["servers"]
        if not (build and build.get("min_servers", 1) <= servers <= build.get("max_servers", servers)):
            return False
        record = record | {"build": build["name"]}
    elif not _named(scenario, "support", record["support"]):
        return False
    if table == "pins":
        if not spans.find(*place_of(record)):
            return False
        present = next((pin for pin in scenario.get(table, ()) if place_of(pin) == place_of(record)), None)
    else:
        present = _named(scenario, table, record["name"])
    if present is None:
        scenario.setdefault(table, []).append(record)
    return present in (None, record)


def in_words(taken: list[Record]) -> str:
    pins = [item["record"] for item in taken if item["table"] == "pins"]
    phrases = list(_phrases(item for item in taken if item["table"] != "pins"))
    if pins:
        phrases.append(f"the pin at {place_of(pins[0])}" if len(pins) == 1 else counted(len(pins), "pin"))
    return "; ".join(phrases)


def _phrases(taken: Iterable[Record]) -> Iterator[str]:
    for item in taken:
        if "record" in item:
            yield f"order {item['record']['name']}"
        else:
            counts = {"servers": counted(item["amount"], "server"), "racks": counted(item["amount"], "rack")}
            yield AMOUNTS[item["field"]].format(**item, **counts)


def renamed(item: Record, renames: Renames) -> Record:
    """An item of a usage, or of what was taken."""
    if item.get("server_profile"):
        item = item | {"server_profile": renames.name("server_profiles", item["server_profile"])}
    if "record" in item:
        return item | {"record": renamed(item["record"], renames)}
    return renames.place(item) if "hall" in item else item
