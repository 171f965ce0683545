"""The usual wordings of sheet names and headers. A field's own name and label always count, and rank first."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from inventory.files.listing import LISTS
from inventory.files.money import split_header
from inventory.files.units import Unit, find_unit, own_unit, units_for
from inventory.sitefile.fields import EXTRA_PREFIX, Field, Kind, Table
from inventory.sitefile.schema import ALL_TABLES, SCENARIO, SCENARIO_SECTIONS, SITE

# The contract puts `site` and `format` on the scenario's sheet. The site's other fields may stand there too.
SCENARIO_SHEET = Table(
    SCENARIO.name, SCENARIO.label, SCENARIO.help, tuple((SITE.by_name | SCENARIO.by_name).values()), SCENARIO.key
)
SINGLE_RECORD = {SITE.name: SITE, SCENARIO.name: SCENARIO_SHEET} | SCENARIO_SECTIONS
SHEET_TABLES = SINGLE_RECORD | ALL_TABLES | LISTS
GUIDE_SHEET = "Hallplan guide"  # the template's, which holds no data

TABLE_WORDINGS = {
    "halls": "data halls, rooms, data rooms",
    "positions": "rack positions, floor positions, slots",
    "power_nodes": "power, power tree, power distribution",
    "cooling_zones": "cooling, cooling tree, zones",
    "server_profiles": "profiles, server models, server types",
    "rack_types": "rack models, cabinet types",
    "racks": "cabinets, existing racks",
    "device_types": "device models",
    "devices": "equipment, assets",
    "support": "support racks",
    "capacity_changes": "tranches, power tranches, capacity tranches",
    "lineup_slots": "lineups",
    "periods": "quarters, demand",
    "deliveries": "delivery schedule, shipments",
    "upgrades": "upgrade options, upgrades on offer",
}
LOAD = "power, load, draw, power draw, peak, peak power, peak load, peak draw, it load, it power"
POWER = f"{LOAD}, max power"
# Of a rack, these may be the most that it draws or the most that it is allowed.
PEAK_OR_LIMIT = "max power, maximum power, max, maximum, max draw, rated power, design power, allocated power"
HOW_MANY = "qty, count, pcs, pieces, how many, anzahl, menge, stück, quantité, cantidad, quantità, aantal, 数量"
# By `table.field`, or by `field` in whichever table has it.
FIELD_WORDINGS = {
    "site": "site name",
    "hall": "data hall, room, hall name, hall id, room name",
    "row": "row name, row id",
    "rack": "rack name, cabinet, rack id, cabinet name",
    "pod": "pod name",
    "number": "pos, position number, position no, slot, rack position, floor position",
    "first": "from, start, first position, from position, start position, position, positions",
    "last": "to, end, last position, to position, end position",
    "feeds": "feed, power feed, power feeds, fed by, fed from",
    "parent": "upstream, fed by, fed from, supplied by, parent node, parent zone, parent device",
    "weight_kg": "mass, total weight",
    "height_u": "u height, size, rack units, rack height",
    "gpus": "gpu count, number of gpus, no of gpus, gpus per server, gpu qty",
    "liquid_share": "liquid, liquid fraction, liquid cooled share",
    "max_kw": "max power, maximum power, limit, max load, max",
    "max_kg": "max weight, maximum weight, limit, max load, floor limit, max",
    "capacity_kw": "usable capacity, usable, rating, rated capacity, power, power capacity, cooling capacity",
    "power_kw": POWER,
    "power_watts": POWER,
    "power_factor": "pf, cos phi",
    "amps": "amperage, breaker, breaker rating",
    "phases": "phase",
    "movable": "moveable, can move",
    "gpu_watts": "tdp, gpu tdp",
    "gpu_cap_watts": "power cap, cap",
    "max_gpus": "maximum gpus",
    "min_servers": "minimum servers",
    "max_servers": "maximum servers",
    "position_u": "u position, start u, bottom u, lowest u, rack unit, u",
    "device_type": "type, model",
    "rack_type": "type, cabinet type",
    "server_profile": "profile, server",
    "spare_units": "spares",
    "price": "cost, unit price, unit cost, price each, list price, capex",
    "date": "from, when, on, effective, effective date, effective from, available from, quarter",
    "ready_on": "ready, ready date, ready from, available from, available on, earliest, earliest date",
    "start_on": "start date, install date, installed on, installation date, in service date, go live",
    "retire_on": "retire, retire on, retires, retirement, retirement date, retire date, decommission date",
    "capacity_lpm": "flow, coolant flow, max flow, flow rate",
    "coolant_lpm": "flow, flow rate",
    "supply_c": "supply temp, supply temp c, supply temperature c, coolant temperature, water temperature",
    "max_air_kw": "max air, max heat to air, air density",
    "door_share": "rear door, rear door share",
    "alternate": "alternate source, backup source, catcher, transfers to",
    "power_node": "node, ups",
    "cooling_zone": "zone, cdu",
    "capacity_changes.name": "tranche",
    "capacity_changes.value": "new value, new limit, new capacity, capacity, rating",
    "lineup_slots.slot": "order, sequence, position",
    "lineup_slots.count": HOW_MANY,
    "periods.name": "quarter",
    "periods.start": "starts, start date, starts on, from, date, begins",
    "periods.demand_gpus": "gpus, gpu demand, gpus wanted, gpus needed, forecast",
    "periods.budget": "capex, funding, capex budget",
    "deliveries.build": "server, model, server model",
    "deliveries.date": "when, on, arrives, arrival, arrival date, delivery date, delivered on, eta, quarter",
    "deliveries.servers": f"{HOW_MANY}, quantity, number of servers",
    "upgrades.adds": "added, added capacity, extra capacity, increase",
    "upgrades.most": "at most, max, maximum, max count",
    "halls.name": "room, data hall, room name",
    "halls.power_kw": "it power, power capacity, it capacity, power limit, max power, it power budget",
    "halls.cooling_kw": "cooling capacity, cooling limit, max cooling",
    "racks.name": "cabinet, cabinet name, cabinet id",
    "racks.power_kw": f"{LOAD}, rack power, rack load",
    "racks.max_kw": f"{PEAK_OR_LIMIT}, limit, max load, capacity, power capacity, budget, power budget, power rating",
    "racks.max_kg": "max weight, maximum weight, max, limit, floor limit, floor load limit",
    "racks.cabinet_max_kg": "load rating, weight rating, weight capacity, load capacity, capacity, max load, "
    "static load, payload, max payload",
    "racks.height_u": "u height, size, rack units, rack height, rack unit height, rack size, total u, capacity",
    "racks.quantity": f"{HOW_MANY}, number of racks, no of racks, rack count, rack qty, number of cabinets",
    "site_name": "datacenter, data center, data centre, datacentre, dc, facility, campus",
    "devices.name": "hostname, host name, host, server name, asset name, equipment name",
    "devices.device_type": "model, device model, model name, server model, make model, make and model, "
    "vendor model, manufacturer model",
    "devices.position_u": "u position, start u, bottom u, lowest u, rack unit, u, ru, u location, pos, rack position",
    "devices.number": "floor position, row position, position in row",
    "devices.role": "device role",
    "devices.face": "rack face, mounting side, front rear, front back",
    "devices.half_width": "half wide",
    "devices.quantity": f"{HOW_MANY}, number of devices, no of devices, device count, number of servers, "
    "server count, number of units, no of units, unit count",
    "power_nodes.name": "node, node name",
    "cooling_zones.name": "zone, zone name",
    "server_profiles.name": "profile, server, model",
    "rack_types.name": "type, model",
    "device_types.name": "type",
}
MEASURED = (
    "actual, actual power, actual load, actual draw, measured, measured power, measured load, current load, used, "
    "used power, power used, power usage, consumption, power consumption, total, "
    "total power, total load"
)
# These count only where no other column gives the field.
LAST_WORDINGS = {
    "racks.hall": "location, suite, cage, computer room, server room",
    "racks.name": "rack key, rack code, rack no, rack number, cabinet no, cabinet number",
    "racks.power_kw": MEASURED,
    "devices.hall": "location, suite, cage, computer room, server room",
    "devices.name": "server, equipment, asset, item",
    "devices.device_type": "type",
    "devices.power_watts": f"{MEASURED}, wattage, rated power, maximum power, maximum, max, each, power each, "
    "unit power, power per unit, power per device",
    "devices.weight_kg": "unit weight, weight each, weight per unit",
}
IDENTIFIERS = ("name", "id", "key", "code", "no", "number")  # after a place, as in `room_key`
NAMED_BY_UNIT = ("power_kw", "capacity_kw", "power_watts", "weight_kg")  # by a header that is only "kW" or "lb"
UNIT_SUFFIX = re.compile(r"_(kw|kg|watts|u|m|cfm|lpm|gb|tb|tflops|seconds|minutes|hours)$")
BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
REMARKS = frozenset({"", "required", "optional", "yes no", "y n", "true false", "count", "text", "peak", "usable"})
POWER_FACTOR = re.compile(
    r"[,;]? ?(?:(?:@|\bat\b) ?)?(?:(?:\bpf|\bpower factor|\bcos ?(?:phi|φ)) ?[=:]? ?([01]?[.,]\d+|1)\b"
    r"|([01]?[.,]\d+|\b1) ?pf\b|(?:(?<=@)|(?<=@ ))([01]?[.,]\d+|1)\b)",
    re.IGNORECASE,
)
# "Feed A", "B feed" and "Feed 2" each hold one of `feeds`.
ONE_OF_LIST = re.compile(r"^([a-f]|primary|secondary|redundant) | ([a-f]|\d)$|(?<=[a-z])\d$")
LONGEST_HEADER = 120
OWN_NAME, OWN_WORDS, OTHER_WORDS, LAST_RESORT = 3, 2, 1, 0


class Match(NamedTuple):
    """A header's meaning. Of two columns for one field, the higher `rank` wins."""

    field: Field
    rank: int
    unit: Unit | None = None
    power_factor: str = ""


def words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def _squeeze(text: str) -> str:
    return words(text).replace(" ", "")


def _listed(wordings: str) -> list[str]:
    return wordings.split(", ") if wordings else []


def table_names(table: Table) -> set[str]:
    names = {words(name) for name in (table.name, table.label, *_listed(TABLE_WORDINGS.get(table.name, "")))}
    return names | {name.removesuffix("s") for name in names} | {name.removesuffix("s") + "s" for name in names}


def table_named(name: str) -> Table | None:
    """`Power nodes`, `02-racks` and `racks (1)` are their tables' names."""
    key = _squeeze(name).strip("0123456789")
    return next((table for table in SHEET_TABLES.values() if key in map(_squeeze, table_names(table))), None)


@cache
def _wordings(table: Table) -> dict[str, list[Match]]:
    found: dict[str, list[Match]] = {}
    for field in table.fields:
        own = [field.label, UNIT_SUFFIX.sub("", field.name)]
        if field.name == "cabinet_kg":
            own.remove("cabinet")  # That is the rack's name.
        other = _listed(FIELD_WORDINGS.get(f"{table.name}.{field.name}") or FIELD_WORDINGS.get(field.name, ""))
        if field.name == "name":
            own += [f"{table.label} name"]
            other += [table.label, f"{table.label} id", f"{table.label} label"]
        if field.name in NAMED_BY_UNIT:
            other += [""]
        if field.unit and not own_unit(field):
            own += [f"{field.label} {field.unit}"]
        last = _listed(LAST_WORDINGS.get(f"{table.name}.{field.name}", ""))
        if table.name in LISTS and field.name in ("site_name", "hall", "row", "rack"):
            last += [f"{place} {word}" for place in (field.label, *other, *last) for word in IDENTIFIERS]
        found.setdefault(_squeeze(field.name), []).append(Match(field, OWN_NAME, _named_unit(field)))
        for rank, texts in ((OWN_WORDS, own), (OTHER_WORDS, other), (LAST_RESORT, last)):
            for text in texts:
                found.setdefault(_squeeze(text), []).append(Match(field, rank))
    return found


def _named_unit(field: Field) -> Unit | None:
    return own_unit(field) if field.unit else None


def is_peak_or_limit(header: str) -> bool:
    return any(candidate.wording in map(_squeeze, _listed(PEAK_OR_LIMIT)) for candidate in _candidates(header))


def likely_field(table: Table, header: str) -> str:
    """The field that a header would name without what it has in brackets, as in `Power (hp)`."""
    match = match_header(table, BRACKETED.sub("", header).strip())
    return match.field.name if match else header


def split_power_factor(text: str) -> tuple[str, str]:
    """`kVA @ 0.9 PF` is `kVA` and `0.9`."""
    match = POWER_FACTOR.search(text)
    if not match:
        return text, ""
    return POWER_FACTOR.sub("", text, 1), next(filter(None, match.groups())).replace(",", ".")


def _splits(header: str) -> list[tuple[str, Unit | None]]:
    """Each way to take a header as words and a unit."""
    stated = None
    for inside in BRACKETED.findall(header):
        parts = [part for part in re.split("[,;]", inside) if find_unit(part) or words(part) not in REMARKS]
        units = [find_unit(part) or find_unit(part.strip().removeprefix("in ")) for part in parts]
        if all(units):
            stated = stated or next(iter(units), None)
            header = header.replace(f"({inside})", " ").replace(f"[{inside}]", " ")
    if stated or "%" in header:
        return [(header, stated or find_unit("%"))]
    header = re.sub(r"(?<=[a-z]{2})(?=Kw|Kg|Watts|KW)", " ", header.strip(" *:?"))
    splits: list[tuple[str, Unit | None]] = [(header, None), ("", find_unit(header))]
    for gap in re.finditer(r"[\s_,/-]+", header):
        before, after = header[: gap.start()], header[gap.end() :]
        splits += [(before.removesuffix(" in"), find_unit(after)), (after, find_unit(before))]
    return [splits[0], *(split for split in splits[1:] if split[1])]


class _Candidate(NamedTuple):
    wording: str
    unit: Unit | None
    power_factor: str
    lists_only: bool


@cache
def _known_wordings() -> set[str]:
    return {wording for table in SHEET_TABLES.values() for wording in _wordings(table)}


@lru_cache(maxsize=50_000)
def _candidates(header: str) -> list[_Candidate]:
    """The readings that some table knows. Most cells tried as a header are data, and have none."""
    header, power_factor = split_power_factor(" ".join(unicodedata.normalize("NFKC", header).split()))
    found = []
    for text, unit in _splits(header):
        if _squeeze(text) or unit:
            found.append(_Candidate(_squeeze(text), unit, power_factor, False))
            found.append(_Candidate(_squeeze(ONE_OF_LIST.sub("", words(text))), None, "", True))
    return [candidate for candidate in found if candidate.wording in _known_wordings()]


def match_header(table: Table, header: str) -> Match | None:
    if header in table.by_name:
        return Match(table.by_name[header], OWN_NAME, _named_unit(table.by_name[header]))
    if len(header) > LONGEST_HEADER or (header.startswith(EXTRA_PREFIX) and header.lower() not in table.by_name):
        return None
    bare = split_header(header)[0] if any(field.money for field in table.fields) else header
    if bare != header and (match := match_header(table, bare)) and match.field.money:
        return match
    for wording, unit, power_factor, lists_only in _candidates(header):
        match = _best(table, wording, unit)
        if match and (match.field.kind is Kind.LIST or not lists_only):
            return match._replace(unit=unit or match.unit, power_factor=power_factor)
    return None


def _best(table: Table, wording: str, unit: Unit | None) -> Match | None:
    matches = _wordings(table).get(wording)
    if not matches:
        return None
    fitting = [match for match in matches if unit is None or unit in units_for(table, match.field)]
    if unit and not fitting:
        # "Weight (tons)" is still the weight. Its unit is refused when the column is read.
        fitting = [match for match in matches if match.rank > OTHER_WORDS and match.field.unit]
    rank = max((match.rank for match in fitting), default=0)
    best = {match.field.name: match for match in fitting if match.rank == rank}
    return next(iter(best.values())) if len(best) == 1 else None


@lru_cache(maxsize=20_000)
def is_known_header(text: str) -> bool:
    """In any table. Punctuation counts here, or a whole line could pass for one header."""
    text = text.strip()
    plausible = len(text) <= 40 and not re.search(r"[,;|\t]", BRACKETED.sub("", text)) and re.search("[A-Za-z]", text)
    return bool(plausible) and any(match_header(table, text) for table in SHEET_TABLES.values())
