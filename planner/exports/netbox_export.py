"""A plan as a zip of CSV files for NetBox's bulk import, numbered in the order in which they must go in."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator

from inventory.files.csvtext import csv_bytes
from inventory.files.escaping import FORMULA_STARTS
from inventory.netbox import marks
from planner.exports.netbox_records import Line, Records, keeps_cabinet
from planner.exports.table import Value
from planner.planning.naming import Record, place_of
from planner.planning.planned_site import Layout, Status

# Each is named after its list in NetBox, /dcim/NAME/import/.
STEPS: tuple[tuple[str, Callable[[Records], Iterable[Line]]], ...] = (
    ("sites", Records.sites),
    ("locations", Records.locations),
    ("manufacturers", Records.manufacturers),
    ("rack-roles", Records.rack_roles),
    ("device-roles", Records.device_roles),
    ("rack-types", Records.rack_types),
    ("device-types", Records.device_types),
    ("racks", Records.racks),
    ("racks", Records.rack_updates),
    ("devices", Records.devices),
    ("power-ports", Records.power_ports),
)
# NetBox imports a file within one web request, which its usual set-up ends after two minutes.
LINES_PER_FILE = 500
INSTRUCTIONS = """\
The files need NetBox 4.1.8 or later, which is the first to take a rack's type in an import.

Import them in the order of their numbers. On each page choose "Upload a File", the format CSV and the delimiter
Comma. Racks and devices arrive with the status Planned.

NetBox takes a file whole or not at all. After an earlier plan, skip the manufacturers and the roles, and delete the
lines of any site, location or type that NetBox says it already has. The power ports are optional: NetBox refuses
them if another site has devices of the same names.
"""


def netbox_zip(document: Record, plan: Record) -> bytes:
    """Raises UncheckedPlan for a plan with faults."""
    layout, file, pages = Layout(document, plan), io.BytesIO(), {}
    parts = list(_parts(Records(layout))) if layout.new_racks else []
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (kind, lines) in enumerate(parts, 1):
            name = f"{number:0{max(2, len(str(len(parts))))}}-{kind}{'-update' if 'id' in lines[0] else ''}.csv"
            archive.writestr(name, _csv(lines))
            pages[name] = f"/dcim/{kind}/import/"
        archive.writestr("README.txt", _readme(layout, pages))
    return file.getvalue()


def _parts(records: Records) -> Iterator[tuple[str, list[Line]]]:
    """A column names its records by one key, so lines that use other keys go into another file."""
    for kind, lines_of in STEPS:
        by_header: dict[tuple[str, ...], list[Line]] = {}
        for line in lines_of(records):
            by_header.setdefault(tuple(line), []).append(line)
        for lines in by_header.values():
            for start in range(0, len(lines), LINES_PER_FILE):
                yield kind, lines[start : start + LINES_PER_FILE]


def _csv(lines: list[Line]) -> bytes:
    return csv_bytes([lines[0], *(map(_cell, line.values()) for line in lines)])


def _cell(value: Value) -> Value:
    """A leading space keeps a spreadsheet from running the text, and NetBox trims it. An apostrophe would stay."""
    return f" {value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def _readme(layout: Layout, pages: dict[str, str]) -> str:
    lines = [f"The plan for {layout.plan['site']}, for NetBox", ""]
    if pages:
        lines += [INSTRUCTIONS, *(f"{name:<28}{page}" for name, page in pages.items())]
    else:
        lines.append("The plan adds no racks, so there is nothing to import.")
    if by_hand := list(_left_to_do(layout)):
        lines += ["", "To be changed in NetBox by hand:", *by_hand]
    return "\n".join(lines) + "\n"


def _left_to_do(layout: Layout) -> Iterator[str]:
    for rack in layout.racks.values():
        for place in rack.places[1:] if rack.status is not Status.EXISTING else ():
            if covered := marks.empty_rack_at(layout.spans[place]):
                yield f"After the import: take out the empty rack {covered.name}, which {rack.name} covers."
        empty = marks.empty_rack_at(rack.span)
        if rack.status is Status.MOVED:
            places = (", ".join(map(str, place)) for place in (place_of(rack.record), rack.place))
            yield "Once it has moved: rack {}, from {} to {}.".format(rack.name, *places)
        elif rack.build and empty and not keeps_cabinet(rack):
            retype = "" if empty.id else f", and give it the type {rack.build.rack_type['name']}"
            yield f"Before the import: the plan replaces the cabinet of {empty.name}, so unmount what it holds{retype}."
        elif rack.build and empty and "cabinet_u" not in rack.span:
            yield f"After the import: give the devices of {empty.name} their units. The cabinet's height is not known."
