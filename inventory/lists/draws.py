"""Draws that a list does not state, asked for in bulk. A stated figure always holds, and an unknown is never zero."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from inventory.files import asking
from inventory.files.asking import counted
from inventory.lists.builder import ASKED, ListBuilder, forget, is_asked
from inventory.lists.device_kinds import peak_watts, profile_like, servers_in
from inventory.lists.hardware import is_passive, is_ups
from inventory.sitefile.devices import Contents
from inventory.sitefile.fields import Record
from inventory.sitefile.provenance import assume

WATTS_PER_U, RACK_KW = 500, 5


class Figure(NamedTuple):
    """`why` is empty if the user gave it."""

    value: float
    why: str = ""


class Group(NamedTuple):
    """Records that one answer covers."""

    key: str
    name: str
    members: list[int]


def reopen(builder: ListBuilder) -> None:
    """Figures that an earlier import asked for are asked for again, unless this list states them."""
    for table, field in (("racks", "power_kw"), ("devices", "power_watts")):
        for record in builder.records(table):
            stored = builder.stored_as(table, record)
            if is_asked(stored, field) and record.get(ASKED) is None:  # The site's own export brings its marks along.
                stated = record.get(field)
                record.setdefault("assumed", stored.get("assumed"))
                forget(record, field)
                record |= {field: stated, ASKED: None}


def ask_draws(builder: ListBuilder) -> None:
    """Where the site has a floor of its own, nothing is guessed: what is not answered stays unknown."""
    tables = builder.contents()
    contents = Contents(tables)
    racks = [rack for rack in tables["racks"] if "power_kw" not in rack and "name" in rack]
    if "default_device_watts" not in builder.stored | builder.document:
        unknown = {device["name"] for rack in racks for device in contents.unknown(rack, "power_watts")}
        pairs = [
            (d, whole)
            for d in builder.records("devices")
            if (whole := builder.whole("devices", d)).get("name") in unknown
        ]
        _ask_devices(builder, pairs, contents, tables["devices"])
    bare = {rack["name"] for rack in racks if rack["name"] not in contents.mounted}
    stated = [rack["power_kw"] for rack in tables["racks"] if rack.get("power_kw") and ASKED not in rack]
    _ask_racks(builder, [rack for rack in builder.records("racks") if rack.get("name") in bare], stated)


def _ask_devices(
    builder: ListBuilder, pairs: list[tuple[Record, Record]], contents: Contents, everything: list[Record]
) -> None:
    builder.asker.accept("watts_per_u")
    stated: dict[str, float] = {}
    for device in everything:
        if "device_type" in device and "power_watts" in device and ASKED not in device:
            stated[device["device_type"]] = max(stated.get(device["device_type"], 0), device["power_watts"])
    devices = [whole for _, whole in pairs]
    heights = [max(contents.figure(device, "height_u") or 1, 1) for device in devices]
    figures = [_proposal(device, height, stated) for device, height in zip(devices, heights, strict=True)]
    by_height = [at for at, figure in enumerate(figures) if figure is None]
    per_u: float | None = None
    if by_height:
        help = "For each device that nothing else covers. A GPU server draws several times the default."
        stake = sum(heights[at] for at in by_height) * WATTS_PER_U / 1000
        default, label = None if builder.has_floor else WATTS_PER_U, "Unknown draw for each U"
        per_u = builder.asker.ask_optional("watts_per_u", label, "W", default, help, topic=asking.DRAWS, stake_kw=stake)
    why = "" if builder.asker.is_answered("watts_per_u") else f"a guess of {WATTS_PER_U} W for each U"
    stakes = [
        (WATTS_PER_U * height if each is None else each.value) / 1000
        for each, height in zip(figures, heights, strict=True)
    ]
    for at in by_height if per_u is not None else ():
        figures[at] = Figure(heights[at] * (per_u or 0), why)
    types = _groups("watts:{}", "{}", devices, range(len(devices)), "device_type")
    # A figure for all servers says less about a DGX than its type does.
    roles = _groups("role_watts:{}", "Role {}", devices, by_height, "role")
    # A role with one type would be the same question twice.
    roles = [group for group in roles if builder.asker.is_answered(group.key) or _is_mixed(group, devices)]
    _ask_groups(builder, [*roles, *types], figures, stakes, "W", "Each device draws")
    for (device, _), figure in zip(pairs, figures, strict=True):
        _put(device, "power_watts", figure)


def _is_mixed(role: Group, devices: list[Record]) -> bool:
    types = {devices[at].get("device_type") for at in role.members}
    return len(types) > 1 or None in types


def _proposal(device: Record, height_u: float, stated: dict[str, float]) -> Figure | None:
    kind = device.get("device_type", "")
    if stated.get(kind):
        return Figure(stated[kind], "the most that the list states for this type")
    if is_passive(device) or is_ups(device):
        return Figure(0, "nothing, as it is passive or passes power on")
    if profile := profile_like(kind):
        servers = servers_in(profile, height_u)
        count = f"{servers} trays of " * (servers > 1)
        return Figure(peak_watts(profile) * servers, f"the peak of {count}the catalogue's {profile['name']}")
    return None


def _ask_racks(builder: ListBuilder, racks: list[Record], stated: list[float]) -> None:
    if not racks:
        builder.asker.accept("rack_kw")
        return
    guess = (
        Figure(round(fmean(stated), 1) or 0.1, "the average of the racks that state a load")
        if stated
        else Figure(RACK_KW, "a guess")
    )
    help = f"For the {counted(len(racks), 'rack')} with no load and no devices."
    help += f" The default is {guess.why}." * (not builder.has_floor)
    default, stake = None if builder.has_floor else guess.value, guess.value * len(racks)
    about: Record = {"topic": asking.DRAWS, "stake_kw": stake}
    kw = builder.asker.ask_optional("rack_kw", "Unknown load of a rack", "kW", default, help, **about)
    figures: list[Figure | None] = [None if kw is None else Figure(kw)] * len(racks)
    if kw is not None and not builder.asker.is_answered("rack_kw"):
        figures = [Figure(min(kw, rack.get("max_kw") or kw), guess.why) for rack in racks]
    roles = _groups(
        "rack_kw:{}", "Racks of role {}", [builder.whole("racks", r) for r in racks], range(len(racks)), "role"
    )
    _ask_groups(builder, roles, figures, [guess.value] * len(racks), "kW", "Each rack draws")
    for rack, figure in zip(racks, figures, strict=True):
        _put(rack, "power_kw", figure)


def _groups(key: str, name: str, records: list[Record], indexes: range | list[int], field: str) -> list[Group]:
    members = defaultdict(list)
    for at in indexes:
        if field in records[at]:
            members[records[at][field]].append(at)
    return [Group(key.format(value), name.format(value), each) for value, each in members.items()]


def _ask_groups(
    builder: ListBuilder,
    groups: list[Group],
    figures: list[Figure | None],
    stakes: list[float],
    unit: str,
    heading: str,
) -> None:
    """The answer for a later group overrules that for an earlier one."""
    for group in groups:
        alike = {figures[at] for at in group.members}
        usual = next(iter(alike)) if len(alike) == 1 else None
        about: Record = {
            "topic": asking.DRAWS,
            "subject": f"{group.name} ({len(group.members):,})",
            "heading": heading,
            "stake_kw": round(sum(stakes[at] for at in group.members), 3),
        }
        help = f"The default is {usual.why}." if usual and usual.why else ""
        help = help if len(alike) == 1 else "Left blank, each keeps a figure of its own."
        value = builder.asker.ask_optional(
            group.key, f"Peak draw: {group.name}", unit, usual and usual.value, help, **about
        )
        if builder.asker.is_answered(group.key) and value is not None:
            for at in group.members:
                figures[at] = Figure(value)


def _put(record: Record, field: str, figure: Figure | None) -> None:
    if figure is not None:
        record |= {field: figure.value, ASKED: figure.value}
        if figure.why:
            assume(record, field, figure.why)
