"""What-if overrides: budgets and ratings that a scenario plans with in place of the inventory's."""

from typing import NamedTuple

from inventory.sitefile.fields import Document, Record


class Limit(NamedTuple):
    """`needs` and `takes` are the fields of an override that must, and that may, say where it applies."""

    table: str
    field: str
    unit: str
    wording: str
    needs: tuple[str, ...]
    takes: tuple[str, ...] = ()


_HALL, _NODE, _ZONE, _SOME = ("hall",), ("power_node",), ("cooling_zone",), ("row", "replaces")
LIMITS = {
    "hall_power_kw": Limit("halls", "power_kw", "kW", "the power budget of hall {hall}", _HALL),
    "hall_cooling_kw": Limit("halls", "cooling_kw", "kW", "the cooling budget of hall {hall}", _HALL),
    "hall_stretch_air_kw": Limit("halls", "stretch_air_kw", "kW", "the air of neighbours in hall {hall}", _HALL),
    "node_capacity_kw": Limit("power_nodes", "capacity_kw", "kW", "the capacity of power node {power_node}", _NODE),
    "node_failover_kw": Limit("power_nodes", "failover_kw", "kW", "the failover capacity of {power_node}", _NODE),
    "zone_capacity_kw": Limit("cooling_zones", "capacity_kw", "kW", "the capacity of zone {cooling_zone}", _ZONE),
    "zone_capacity_cfm": Limit("cooling_zones", "capacity_cfm", "CFM", "the airflow of zone {cooling_zone}", _ZONE),
    "zone_capacity_lpm": Limit("cooling_zones", "capacity_lpm", "L/min", "the flow of zone {cooling_zone}", _ZONE),
    "pod_max_gpus": Limit("pods", "max_gpus", "GPUs", "the GPU limit of pod {pod}", ("pod",)),
    "row_max_kg": Limit("rows", "max_kg", "kg", "the weight limit of row {row} of hall {hall}", ("hall", "row")),
    "position_max_kw": Limit("positions", "max_kw", "kW", "the power limit of positions in hall {hall}", _HALL, _SOME),
    "position_max_kg": Limit("positions", "max_kg", "kg", "the weight limit of positions in hall {hall}", _HALL, _SOME),
    "position_max_air_kw": Limit(
        "positions", "max_air_kw", "kW", "the air limit of positions in hall {hall}", _HALL, _SOME
    ),
}
LATER_LIMITS = ("hall_stretch_air_kw", "zone_capacity_lpm", "position_max_air_kw")  # since format 2
# Those that a capacity change or an upgrade may name.
DATED_LIMITS = tuple(
    name
    for name, limit in LIMITS.items()
    if limit.needs in (_HALL, _NODE, _ZONE) and "_air_" not in name and not limit.takes
)
PLACE_FIELDS = ("hall", "row", "power_node", "cooling_zone", "pod", "replaces")
OPENING = "What if:"


def subject_of(override: Record) -> tuple[object, ...]:
    """Equal for two overrides of the same figure."""
    return override.get("limit"), *map(override.get, PLACE_FIELDS)


def label_of(override: Record) -> str:
    limit = LIMITS[override["limit"]]
    label = limit.wording.format_map(override)
    return f"{label}, row {override['row']}" if "row" in limit.takes and "row" in override else label


def what_ifs(resolved: Document) -> list[str]:
    """Empty unless the scenario plans with something other than the inventory."""
    scenario = resolved.get("scenario", {})
    return [*(override["sentence"] for override in scenario.get("overrides", ())), *retirement_sentences(scenario)]


def retirement_sentences(scenario: Record) -> list[str]:
    names = [retirement["rack"] for retirement in scenario.get("retirements", ())]
    subject = f"rack {names[0]} is" if len(names) == 1 else f"racks {', '.join(names)} are"
    return [f"{OPENING} {subject} retired."] if names else []


def without_retired(document: Document) -> Document:
    """Without the racks that the scenario retires, and what they hold."""
    gone = {retirement["rack"] for retirement in document.get("scenario", {}).get("retirements", ())}
    if not gone:
        return document
    devices = {device["name"]: device for device in document.get("devices", ())}

    def rack_of(record: Record) -> str | None:
        return rack_of(devices[record["parent"]]) if "parent" in record else record.get("rack")

    inside = {
        table: [record for record in document[table] if rack_of(record) not in gone]
        for table in ("devices", "reserved_units")
        if table in document
    }
    return document | inside | {"racks": [rack for rack in document["racks"] if rack["name"] not in gone]}


def with_overrides(document: Document) -> Document:
    """Applies them in order to a document whose capacities are worked out. Each gains a `sentence` on what it did."""
    overrides = document.get("scenario", {}).get("overrides")
    if not overrides:
        return document
    names = {LIMITS[override["limit"]].table for override in overrides}
    tables = {name: [dict(record) for record in document.get(name, ())] for name in names}
    applied = [override | {"sentence": _apply(override, tables)} for override in overrides]
    for node in tables.get("power_nodes", ()):
        if "failover_kw" in node:
            node["failover_kw"] = max(node["failover_kw"], node["capacity_kw"])
    return document | tables | {"scenario": document["scenario"] | {"overrides": applied}}


def _apply(override: Record, tables: dict[str, list[Record]]) -> str:
    limit = LIMITS[override["limit"]]
    records = _records_named(override, limit, tables[limit.table])
    if not records:
        return f"{OPENING} {label_of(override)} is left as it is, since none has {override['replaces']:,} {limit.unit}."
    before = sorted({record[limit.field] for record in records if limit.field in record})
    for record in records:
        record[limit.field] = override["value"]
    was = " to ".join(dict.fromkeys(f"{figure:,}" for figure in (*before[:1], *before[-1:])))
    ending = f"not {was}" if was else "where the inventory gives none"
    return f"{OPENING} {label_of(override)} is {override['value']:,} {limit.unit}, {ending}."


def _records_named(override: Record, limit: Limit, records: list[Record]) -> list[Record]:
    if limit.table == "positions":
        wanted = {"hall": override["hall"], "row": override.get("row"), limit.field: override.get("replaces")}
        wanted = {field: value for field, value in wanted.items() if value is not None}
    elif limit.table == "rows":
        wanted = {"hall": override["hall"], "name": override["row"]}
    else:
        wanted = {"name": override[limit.needs[0]]}
    found = [record for record in records if all(record.get(field) == value for field, value in wanted.items())]
    if not found and limit.table == "rows":  # A row needs no record until it has a property.
        records.append(wanted)
        return [wanted]
    return found
