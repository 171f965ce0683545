"""One front view for each way in which the plan fills a rack."""

import math
from collections import Counter

from xlsxwriter.worksheet import Worksheet

from inventory.sitefile.catalogue import display_name
from optimizer.site.cords import Pdu
from optimizer.site.words import counted
from planner.exports.book import HEADER, RULE, Book, height_for
from planner.exports.floor_sheet import COLOURS
from planner.planning.circuits.cords import cords_of
from planner.planning.circuits.kits import described
from planner.planning.elevations import Slot
from planner.planning.planned_site import Layout, Rack, Status

WIDTHS = (4.5, 3.5, 32, 3.5, 3)  # Unit numbers, PDUs, equipment, PDUs, a gap.
COLUMNS_EACH, EQUIPMENT, LAST = len(WIDTHS), 2, 3
PDU_COLOUR = "#FFE9A8"
DRAWINGS_PER_PAGE = 4
FIRST_LINE = 4
POINTS_PER_U = 12
SLOT_COLOURS = {"server": COLOURS[Status.NEW], "overhead": COLOURS[Status.SUPPORT]}

Cords = tuple[tuple[str, Pdu | None], ...]  # The label and the PDU of each cord of a rack.


def add_elevations(book: Book, layout: Layout) -> None:
    groups = list(layout.elevations.values())
    if not groups:
        return
    sheet = book.add_sheet("Elevations", "How each new GPU rack is filled, seen from the front.")
    sheet.hide_gridlines(2)
    sheet.freeze_panes(FIRST_LINE, 0)
    heights = [_height_u(racks[0]) for racks in groups]
    sizes = [*heights, *(slot.height_u for racks in groups for slot in racks[0].slots)]
    lines_per_u = 2 if any(size % 1 for size in sizes) else 1
    floor = FIRST_LINE + math.ceil(max(heights)) * lines_per_u
    for line in range(FIRST_LINE, floor):
        sheet.set_row(line, POINTS_PER_U / lines_per_u)
    cords, notes = cords_of(layout), []
    for index, racks in enumerate(groups):
        column = index * COLUMNS_EACH
        for offset, width in enumerate(WIDTHS):
            sheet.set_column(column + offset, column + offset, width)
        _caption(book, sheet, column, layout.elevation_codes[racks[0].place], racks)
        _drawing(book, sheet, column, floor, lines_per_u, racks[0])
        ways = Counter(tuple((cord.label, cord.loading.kit.pdu) for cord in cords[rack.place]) for rack in racks)
        top = floor - int(_height_u(racks[0]) * lines_per_u)
        _pdus(book, sheet, (top, floor - 1), column, ways.most_common(1)[0][0])
        notes.append(_fittings(racks[0], ways))
        style = book.style(font_size=9, text_wrap=True, valign="top")
        book.write_across(sheet, (floor + 1, column, floor + 1, column + LAST), "\n".join(notes[-1]), style)
    sheet.set_row(floor + 1, min(409, max(sum(height_for(line, 48) for line in lines) for lines in notes)))
    sheet.fit_to_pages(math.ceil(len(groups) / DRAWINGS_PER_PAGE), 1)
    page = DRAWINGS_PER_PAGE * COLUMNS_EACH
    sheet.set_v_pagebreaks(list(range(page, len(groups) * COLUMNS_EACH, page)))


def _height_u(rack: Rack) -> float:
    return rack.frame.get("height_u", 0)


def _caption(book: Book, sheet: Worksheet, column: int, code: str, racks: list[Rack]) -> None:
    rack = racks[0]
    weight = f", {rack.record['weight_kg']:,.0f} kg" if "weight_kg" in rack.record else ""
    lines = (
        f"{code}: {display_name(rack.record['build'])}",
        _cabinet(rack),
        f"{rack.gpus:,} GPUs, {rack.power_kw:,.1f} kW{weight}",
        f"Racks built like this: {len(racks):,}",
    )
    for line, words in enumerate(lines):
        style = book.style(align="center", shrink=True) if line else book.style(**HEADER, align="center")
        book.write_across(sheet, (line, column, line, column + LAST), words, style)


def _cabinet(rack: Rack) -> str:
    own_height = rack.build and rack.build.rack_type["height_u"] == _height_u(rack)
    return display_name(rack.frame["name"]) if own_height else f"In an existing cabinet of {_height_u(rack):g}U"


def _drawing(book: Book, sheet: Worksheet, column: int, floor: int, lines_per_u: int, rack: Rack) -> None:
    def cells(bottom_u: float, height_u: float, column: int) -> tuple[int, int, int, int]:
        below = floor - int((bottom_u - 1) * lines_per_u)
        return below - int(height_u * lines_per_u), column, below - 1, column

    small = {"font_size": 8, "align": "center", "valign": "vcenter"}
    for unit in range(1, math.ceil(_height_u(rack)) + 1):
        book.write_across(sheet, cells(unit, 1, column), unit, book.style(**small, border=1, border_color=RULE))
    top, _, _, _ = cells(1, _height_u(rack), column)
    for line in range(top, floor):
        book.write(sheet, line, column + EQUIPMENT, None, book.style(left=1, right=1, top=int(line == top)))
    for slot in rack.slots:
        style = book.style(**small, border=1, text_wrap=True, bg_color=SLOT_COLOURS[slot.kind])
        book.write_across(sheet, cells(slot.bottom_u, slot.height_u, column + EQUIPMENT), _label(slot), style)
    book.write_across(sheet, (floor, column, floor, column + LAST), "Floor", book.style(**small, top=5))


def _pdus(book: Book, sheet: Worksheet, lines: tuple[int, int], column: int, cords: Cords) -> None:
    """Vertical PDUs hang in the rear, A on one side and B on the other. Power shelves are part of the overhead."""
    upright = [(label, pdu) for label, pdu in cords if pdu and not pdu.shelf]
    look = {"font_size": 8, "align": "center", "valign": "vcenter", "rotation": 90, "shrink": True, "border": 1}
    for side, parity in ((EQUIPMENT - 1, 1), (EQUIPMENT + 1, 0)):
        names = [f"{label}: {display_name(pdu.name)}" for label, pdu in upright if ord(label[0]) % 2 == parity]
        names = names[: lines[1] - lines[0] + 1]
        ends = [lines[0] + (lines[1] - lines[0] + 1) * index // len(names) for index in range(len(names))]
        for name, first, following in zip(names, ends, [*ends[1:], lines[1] + 1], strict=False):
            cells = first, column + side, following - 1, column + side
            book.write_across(sheet, cells, name, book.style(**look, bg_color=PDU_COLOUR))


def _fittings(rack: Rack, ways: Counter[Cords]) -> list[str]:
    """Racks that are filled alike may differ in their feeds. The drawing shows the most usual way."""
    kits = Counter[str]()
    for cords, count in ways.items():
        kits[described(pdu for _, pdu in cords) or "PDUs are not sized: see Summary"] += count
    lines = [kit + f" ({counted(count, 'rack')})" * (len(kits) > 1) for kit, count in kits.most_common()]
    if share := rack.frame.get("door_share"):
        lines.append(f"A rear door takes {share:.0%} of the heat to air.")
    if rack.width > 1:
        lines.append(f"{rack.width} positions wide" + ", with side racks" * bool(rack.frame.get("liquid_to_air")))
    return lines


def _label(slot: Slot) -> str:
    units = f"U{slot.bottom_u:g}" + (f"-{slot.top_u:g}" if slot.top_u > slot.bottom_u else "")
    return f"{units}: {slot.label}" + (f" (s{slot.number:02d})" if slot.number else "")
