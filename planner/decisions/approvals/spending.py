"""What a plan uses up of a scenario, and how it is given back. Works on records, and needs no Django.

A *usage* lists a plan's `servers` by build, its `orders`, the `places` that it fills, the `money` that it spends,
the `upgrades` that it buys and, for a period of a roadmap, the `demand` that it meets.
*Taken* is a list of what one scenario lost to it: an `amount` of a record's `field`, or a whole `record` of a table.
"""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator
from operator import itemgetter

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import SpanIndex, numbers_under
from inventory.sitefile.ratings import decimal
from inventory.sitefile.values import whole_if_can
from inventory.store.renames import Renames
from optimizer.site.words import counted
from planner.planning.naming import place_of

CONTENTS = ("build", "servers", "support")
AMOUNTS = {
    ("builds", "supply"): "{servers} of the supply of build {name}",
    ("builds", "at_least"): "{servers} of the least that build {name} needs",
    ("profile_supply", "servers"): "{servers} of the supply of {server_profile}",
    ("deliveries", "servers"): "{servers} of build {name} that arrive on {date}",
    ("orders", "racks"): "{racks} of order {name}",
    ("scenario", "budget"): "{money} of the budget",
    ("upgrades", "most"): "{amount:,} of upgrade {name}",
    ("periods", "demand_gpus"): "{amount:,} GPUs of the demand of {name}{later}",
    ("periods", "budget"): "{money} of the budget of {name}",
}


def usage(scenario: Record, plan: Document, cost: float = 0) -> Record:
    profiles = {build["name"]: build["server_profile"] for build in scenario.get("builds", ())}
    servers: Counter[str] = Counter()
    for rack in plan["racks"]:
        if rack.get("build"):
            servers[rack["build"]] += rack["servers"]
    # An order counts a lineup as one.
    units = _each_lineup_once(plan["racks"])
    orders = Counter((rack["order"], *_ordered(rack)) for rack in units if rack.get("order"))
    kept = ("hall", "row", "number", "width_positions", "pinned", "lineup", "lineup_number", *CONTENTS)
    optional = {
        "money": [{"amount": cost}] * bool(cost),
        "upgrades": [{"name": each["name"], "count": each["count"]} for each in plan.get("upgrades", ())],
    }
    return {
        "servers": [{"build": name, "server_profile": profiles[name], "servers": n} for name, n in servers.items()],
        "orders": [
            {"name": name, kind: what, "server_profile": profiles[what] if kind == "build" else None, "racks": racks}
            for (name, kind, what), racks in orders.items()
        ],
        "places": [{name: each[name] for name in kept if name in each} for each in (*plan["racks"], *plan["moves"])],
    } | {key: items for key, items in optional.items() if items}


def _ordered(record: Record) -> tuple[str, str]:
    """Of a rack, a pin or an order: whether it is a lineup, a build or a support rack, and which."""
    return next((kind, record[kind]) for kind in ("lineup", "build", "support") if record.get(kind))


def _each_lineup_once(racks: Iterable[Record]) -> Iterator[Record]:
    """Each rack that stands alone, and the first rack of each lineup."""
    seen = set()
    for rack in sorted(racks, key=place_of):
        which = rack.get("lineup"), rack.get("lineup_number")
        if not rack.get("lineup") or which not in seen:
            yield rack
        seen.add(which)


def build_in(scenario: Record, name: str, profile: str) -> Record | None:
    """Found by name or, if it was renamed, as the only build with its profile."""
    alike = [build for build in scenario.get("builds", ()) if build["server_profile"] == profile]
    return next((build for build in alike if build["name"] == name), alike[0] if len(alike) == 1 else None)


def spend(scenario: Record, used: Record, earlier: Iterable[Record] = ()) -> tuple[Record, list[Record]]:
    """The scenario that is left, and what was taken. `earlier` is what other approvals have taken from it."""
    left, taken = copy.deepcopy(scenario), list[Record]()

    def lower(record: Record, table: str, field: str, profile: str | None, wanted: float) -> float:
        """Returns what is still wanted."""
        if amount := min(wanted, record.get(field) or 0):
            item = {"table": table, "field": field, "name": record.get("name"), "server_profile": profile}
            if table == "scenario":
                item["name"] = None
            elif table == "deliveries":
                item |= {"name": record["build"], "date": record["date"]}
            if not (same := next((each for each in taken if item.items() <= each.items()), None)):
                stock = _sum(record[field], *(each["amount"] for each in earlier if item.items() <= each.items()))
                taken.append(same := item | {"amount": 0, "stock": stock})
            same["amount"] = _sum(same["amount"], amount)
            record[field] = _sum(record[field], -amount)
        return _sum(wanted, -amount)

    for each in used.get("servers", ()):
        profile = each["server_profile"]
        build = build_in(left, each["build"], profile) or {}
        for field in ("supply", "at_least"):
            lower(build, "builds", field, profile, each["servers"])
        lower(_supply_of(left, profile) or {}, "profile_supply", "servers", profile, each["servers"])
        # A delivery that is used up stays, with no servers: a build without any delivery has no limit.
        wanted = each["servers"]
        for delivery in sorted(left.get("deliveries", ()), key=itemgetter("date")):
            if delivery["build"] == build.get("name"):
                wanted = lower(delivery, "deliveries", "servers", profile, wanted)
    for each in used.get("money", ()):
        lower(left, "scenario", "budget", None, wanted := each["amount"])
        for period in sorted(left.get("periods", ()), key=itemgetter("start")):
            wanted = lower(period, "periods", "budget", None, wanted)
    for each in used.get("upgrades", ()):
        if upgrade := _named(left, "upgrades", each["name"]):
            upgrade.setdefault("most", 1)
            lower(upgrade, "upgrades", "most", None, each["count"])
    for each in used.get("demand", ()):
        for period in (period for period in left.get("periods", ()) if period["start"] >= each["from"]):
            lower(period, "periods", "demand_gpus", None, each["gpus"])
    for each in used.get("orders", ()):
        (kind, what), order = _ordered(each), _named(left, "orders", each["name"])
        if kind == "build":
            what = (build_in(left, what, each["server_profile"]) or {}).get("name", "")
        if order and _ordered(order) == (kind, what):
            if order["racks"] > each["racks"]:
                lower(order, "orders", "racks", each["server_profile"], each["racks"])
            else:
                taken.append(_removed(left, "orders", order))
    taken += [_removed(left, "pins", pin) for pin in _pins_met(left.get("pins", []), used.get("places", []))]
    return left, taken


def _sum(*amounts: float) -> float:
    """In decimals, so that money which is given back is the same to the cent."""
    return whole_if_can(float(sum(map(decimal, amounts))))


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
    filled = {place_of(rack | {"number": number}) for rack in places for number in numbers_under(rack)}
    pinned, units = set(map(place_of, pins)), _each_lineup_once(places)
    moved = Counter(_contents(rack) for rack in units if rack.get("pinned") and place_of(rack) not in pinned)
    met = []
    for pin in pins:
        if place_of(pin) in filled:
            met.append(pin)
        elif moved[_contents(pin)]:
            moved[_contents(pin)] -= 1
            met.append(pin)
    return met


def _contents(rack: Record) -> tuple[object, ...]:
    return (rack["lineup"],) if rack.get("lineup") else tuple(rack.get(name) for name in CONTENTS)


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
    elif table == "deliveries":
        key = (build_in(scenario, item["name"], profile) or {}).get("name"), item["date"]
        record = next((each for each in scenario.get(table, ()) if (each["build"], each["date"]) == key), None)
    elif table == "profile_supply":
        record = _supply_of(scenario, profile)
    else:
        record = scenario if table == "scenario" else _named(scenario, table, item["name"])
    if record is None or (field in ("supply", "budget", "most", "demand_gpus") and field not in record):
        return False
    # The full figure is back already if the scenario was imported again.
    if record.get(field, 0) != item["stock"]:
        record[field] = _sum(record.get(field, 0), item["amount"])
    return True


def _restore(scenario: Record, item: Record, spans: SpanIndex) -> bool:
    table, record = item["table"], item["record"]
    if "build" in record:
        build, servers = build_in(scenario, record["build"], item["server_profile"]), record["servers"]
        if not (build and build.get("min_servers", 1) <= servers <= build.get("max_servers", servers)):
            return False
        record = record | {"build": build["name"]}
    elif "lineup" in record:
        if all(slot["lineup"] != record["lineup"] for slot in scenario.get("lineup_slots", ())):
            return False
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
    later = [item for item in taken if item.get("field") == "demand_gpus"][1:]
    told = (item for item in taken if item["table"] != "pins" and item not in later)
    phrases = list(_phrases(told, later=" and later" * bool(later)))
    if pins:
        phrases.append(f"the pin at {place_of(pins[0])}" if len(pins) == 1 else counted(len(pins), "pin"))
    return "; ".join(phrases)


def _phrases(taken: Iterable[Record], later: str) -> Iterator[str]:
    for item in taken:
        if "record" in item:
            yield f"order {item['record']['name']}"
        else:
            counts = {"servers": counted(item["amount"], "server"), "racks": counted(item["amount"], "rack")}
            money = f"{item['amount']:,.2f}".removesuffix(".00")
            yield AMOUNTS[item["table"], item["field"]].format(**item, **counts, money=money, later=later)


def renamed(item: Record, renames: Renames) -> Record:
    """An item of a usage, or of what was taken."""
    if item.get("server_profile"):
        item = item | {"server_profile": renames.name("server_profiles", item["server_profile"])}
    if "record" in item:
        return item | {"record": renamed(item["record"], renames)}
    return renames.place(item) if "hall" in item else item
