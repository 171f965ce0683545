"""Which row is the header, and which columns hold times, names and readings."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from inventory.files.grid import text_of
from inventory.files.numbers import parse_written
from inventory.files.vocabulary import words
from inventory.readings.meters import FEED, is_qualifier, unit_in
from inventory.readings.times import CLOCK, is_time

Rows = list[tuple[int, list[str | float]]]

ROWS_SEARCHED = 100
COLUMNS_SEARCHED = 30
CELLS_SAMPLED = 40_000
SAYS_TIME = re.compile(r"time|date|datum|zeit|epoch|\bts\b|interval|period")
# What a column of text may say, by the words of its header. The first that fits holds.
ROLES = {
    "status": re.compile(r"\b(status|quality|state|flags?)\b"),
    "unit": re.compile(r"\b(units?|uom|einheit)\b"),
    "feed": re.compile(r"\b(feed|side|phase|line|inlet|input|cord|circuit|bank|path|channel|outlet)\b"),
    "device": re.compile(r"\b(r?pdu|strip|device|meter|asset|equipment|instance|host|source)\b"),
    "rack": re.compile(r"\b(rack|cabinet|cab|enclosure|schrank)(name|id)?\b"),
    "place": re.compile(r"\b(hall|room)\b"),
    "metric": re.compile(r"\b(metric|measure|measurement|parameter|quantity|sensor|point|tag|series|field|name)\b"),
}
NO_READING = re.compile(r"[\W_]*|null|none|nan|n/?a|#n/a|no data|no value|undefined|offline|error|bad", re.IGNORECASE)


@dataclass
class Layout:
    """`clock` is for a time of day in a column of its own. With no `labels` the table is wide: headers name racks."""

    header_row: int
    headers: list[str]
    time: int
    clock: int | None = None
    labels: dict[int, str] = field(default_factory=dict)  # column -> its role
    values: list[int] = field(default_factory=list)
    ignored: list[int] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)  # some readings that are written as text

    @property
    def width(self) -> int:
        return len(self.headers)

    @property
    def is_long(self) -> bool:
        return bool({"rack", "device", "metric"} & set(self.labels.values()))


def find_layout(rows: Rows, is_rack: Callable[[str], bool]) -> Layout | None:
    """None unless a header is followed by rows with a time and a number."""
    rows = [(number, cells) for number, cells in rows if any(cell != "" for cell in cells)]
    texts = [[text_of(cell) for cell in cells] for _, cells in rows[:ROWS_SEARCHED]]
    if not (found := _header_and_time(texts)):
        return None
    header, time = found
    width = max(len(cells) for _, cells in rows[header:])
    layout = Layout(rows[header][0], _headers(texts[: header + 1], time, width), time)
    below = [cells for _, cells in rows[header + 1 :][: CELLS_SAMPLED // width + 1]]
    unknown = []
    for column, cells in enumerate(zip_longest(*below, [""] * width, fillvalue="")):
        filled = [text for cell in cells if not NO_READING.fullmatch(text := text_of(cell))]
        role = _role(layout.headers[column], filled, is_rack) if column != time else "time"
        if role == "value":
            layout.values.append(column)
            layout.numbers += [cell for cell in cells if isinstance(cell, str)]
        elif role == "clock" and layout.clock is None:
            layout.clock = column
        elif role in ROLES:
            layout.labels[column] = role
        elif role == "text":
            unknown.append(column)
    if unknown and not layout.is_long and len(layout.values) == 1:
        layout.labels[unknown.pop(0)] = "metric"
    layout.ignored = unknown
    return layout if layout.values else None


def _header_and_time(rows: Sequence[Sequence[str]]) -> tuple[int, int] | None:
    """The index of the header among the rows, and that of the column of times."""
    timed: dict[int, list[int]] = {}
    said = set()
    for index, cells in enumerate(rows):
        for column, text in enumerate(cells[:COLUMNS_SEARCHED]):
            if is_time(text, numbers=column in said):
                timed.setdefault(column, []).append(index)
            elif SAYS_TIME.search(text.casefold()):
                said.add(column)
    if not timed:
        return None
    most = max(map(len, timed.values()))
    time = min(column for column, found in timed.items() if 2 * len(found) > most)
    usual = Counter(len(rows[index]) for index in timed[time]).most_common(1)[0][0]
    for index in timed[time]:
        others = [text for column, text in enumerate(rows[index]) if column != time]
        if any(map(_is_number, others)) and 2 * len(rows[index]) > usual:
            above = (each for each in reversed(range(index)) if _may_be_header(rows[each], time))
            return None if (header := next(above, None)) is None else (header, time)
    return None


def _may_be_header(cells: Sequence[str], time: int) -> bool:
    over_times = "".join(cells[time : time + 1])
    is_named = bool(SAYS_TIME.search(over_times.casefold())) or not re.search(r"\d", over_times)
    return is_named and sum(map(bool, cells)) > bool(over_times)


def _headers(above: Sequence[Sequence[str]], time: int, width: int) -> list[str]:
    """A last row of nothing but units and feeds continues the row above it, in which a name may span columns."""
    headers = [*above[-1], *[""] * (width - len(above[-1]))]
    rest = [text for column, text in enumerate(headers) if text and column != time]
    filled_above = sum(map(bool, above[-2])) if len(above) > 1 else 0
    if all(map(is_qualifier, rest)) and filled_above > 1 and not any(map(is_time, above[-2])):
        upper, name = _headers(above[:-1], time, width), ""
        for column in range(width):
            name = upper[column] or (name if headers[column] else "")
            own = f"({headers[column]})" if headers[column] == "A" and "B" not in rest else headers[column]
            headers[column] = f"{name} {own}".strip()
    return headers


def _is_number(text: str) -> bool:
    written = parse_written(text)
    return bool(written) and not (written and written.rest and not unit_in(f"({written.rest})"))


def _role(header: str, cells: list[str], is_rack: Callable[[str], bool]) -> str:
    said, distinct = words(header), list(dict.fromkeys(cells))[:50]
    role = next((role for role, pattern in ROLES.items() if pattern.search(said)), None)
    if not header:
        return "nameless"
    if is_rack(header):
        return "value"
    if distinct and all(CLOCK.fullmatch(cell) for cell in distinct):
        return "clock"
    if distinct and all(map(is_time, distinct)):
        return "other time"
    if 2 * sum(map(_is_number, distinct)) >= len(distinct):
        # Racks and feeds may be numbered. "Rack power" and "Feed A" hold readings all the same.
        bare = role and re.fullmatch(r"\w+( (name|id|no|nr|number))?", said) and not re.search(r"\d", said)
        return role if role and bare else "value"
    if role in ("feed", "unit", "status", "place"):
        return role
    if 2 * sum(map(is_rack, distinct)) > len(distinct) and not role:
        return "metric"
    return role or ("feed" if len(distinct) > 1 and all(FEED.fullmatch(words(cell)) for cell in distinct) else "text")
