"""What a plan buys in each period, and what then runs. No price comes into it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.schema import PRICED_TABLES
from optimizer.cluster.support import CLUSTER_RACKS, without_support
from planner.planning.naming import place_of
from planner.planning.records import by_name, has_cabinet, spans_by_place


class Thing(NamedTuple):
    """As the site's price list names it."""

    kind: str
    name: str


class Stage(NamedTuple):
    """A period with all that stands by then. A plan without periods has one, with no name and no length."""

    name: str | None
    start: str | None
    days: int
    gpus: int
    servers: int
    peak_kw: float


class Bill(NamedTuple):
    stages: list[Stage]
    quantities: dict[Thing, list[int]]  # in each stage
    own_prices: dict[Thing, float]  # that the scenario and its hardware had when it was planned
    hardware: dict[Thing, Record]  # as it was then
    goodput: float | None
    filled_cabinets: int  # GPU racks that go into a cabinet which is already there


def bill_of(document: Document, plan: Document) -> Bill:
    site = without_support(document)
    periods = plan.get("periods") or [{"name": None, "start": site["scenario"].get("on"), "days": 0}]
    index = {period["name"]: number for number, period in enumerate(periods)}
    quantities = defaultdict[Thing, list[int]](lambda: [0] * len(periods))
    for thing, period, count in (*_racks(site, plan), *_cluster(site["scenario"], plan), *_upgrades(plan)):
        if count:
            quantities[thing][index[period]] += count
    stages = []
    for number, period in enumerate(periods):
        racks = [rack for rack in plan["racks"] if index[rack.get("period")] <= number]
        gpus, servers = (sum(rack.get(key, 0) for rack in racks) for key in ("gpus", "servers"))
        peak_kw = round(sum(rack.get("peak_kw", rack["power_kw"]) for rack in racks), 6)
        stages.append(Stage(period["name"], period["start"], period["days"], gpus, servers, peak_kw))
    spans = spans_by_place(site)
    kept = (rack for rack in plan["racks"] if "build" in rack and not rack.get("replaces_cabinet"))
    filled = sum(has_cabinet(spans[place_of(rack)]) for rack in kept)
    hardware = {
        Thing(kind, each["name"]): each for kind, table in PRICED_TABLES.items() for each in site.get(table, ())
    }
    goodput = plan.get("failures", {}).get("goodput")
    return Bill(stages, dict(quantities), dict(own_prices(site)), hardware, goodput, filled)


def own_prices(site: Document) -> Iterator[tuple[Thing, float]]:
    scenario = site.get("scenario", {})
    tables = {kind: site.get(table, ()) for kind, table in PRICED_TABLES.items()}
    tables |= {"support": scenario.get("support", ()), "upgrade": scenario.get("upgrades", ())}
    for kind, records in tables.items():
        yield from ((Thing(kind, record["name"]), record["price"]) for record in records if "price" in record)
    for part in ("fabric", "storage"):
        if "price_per_gpu" in scenario.get(part, {}):
            yield _whole(part), scenario[part]["price_per_gpu"]


Bought = Iterator[tuple[Thing, str | None, int]]


def _racks(site: Document, plan: Document) -> Bought:
    builds = by_name(site["scenario"], "builds")
    for rack in plan["racks"]:
        if build := builds.get(rack.get("build", "")):
            yield Thing("server", build["server_profile"]), rack.get("period"), rack["servers"]
            yield Thing("rack", build["rack_type"]), rack.get("period"), 1
        elif rack["support"] not in CLUSTER_RACKS:
            yield Thing("support", rack["support"]), rack.get("period"), 1


def _upgrades(plan: Document) -> Bought:
    return ((Thing("upgrade", each["name"]), each.get("period"), each["count"]) for each in plan.get("upgrades", ()))


def _whole(part: str) -> Thing:
    return Thing("cluster", f"{part.capitalize()} for each GPU")


def _cluster(scenario: Record, plan: Document) -> Bought:
    for part, parts in (("fabric", _fabric), ("storage", _storage)):
        if "price_per_gpu" in scenario.get(part, {}):
            yield from ((_whole(part), rack.get("period"), rack.get("gpus", 0)) for rack in plan["racks"])
        elif part in plan:
            yield from parts(plan)


def _fabric(plan: Document) -> Bought:
    """One price holds for a switch in any tier, an optic at either end, and a cable of any length."""
    fabric = plan["fabric"]
    for stage in fabric.get("periods", [fabric]):
        for line in stage["materials"]:
            kind, item = line["kind"].lower(), line["item"]
            name = item.rpartition(" as ")[0] if kind == "switch" else item.partition(",")[0]
            yield Thing(kind, name), stage.get("period"), line["quantity"]


def _storage(plan: Document) -> Bought:
    """Units come with their racks. Outside the halls they have none in the plan, and come with the first GPUs."""
    storage = plan["storage"]
    unit, cabinet = Thing("storage", storage["unit"]), Thing("rack", f"{storage['settings']['rack_u']:g}U storage rack")
    periods = {place_of(rack): rack.get("period") for rack in plan["racks"]}
    for rack in storage["racks"]:
        period = periods[place_of(rack)]
        yield from ((unit, period, len(rack["devices"])), (cabinet, period, 1))
    if storage["location"] != "site":
        first = next((period["name"] for period in plan.get("periods", ()) if period["gpus"]), None)
        yield from ((unit, first, storage["units"]), (cabinet, first, storage["rack_count"]))
