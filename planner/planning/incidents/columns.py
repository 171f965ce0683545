"""Which column of an incident log holds what."""

import re
from collections.abc import Mapping, Sequence

from inventory.files.numbers import parse_written

# The wordings of each column, best first.
HEADERS = {
    "mode": ("mode", "failure mode", "root cause", "cause", "failure type", "failure", "fault", "category", "type"),
    "repair": ("repair", "repair time", "time to repair", "mttr", "downtime", "duration"),
    "opened": ("opened", "opened at", "start", "started", "start time", "failed at"),
    "closed": ("closed", "closed at", "end", "ended", "end time", "repaired", "repaired at", "resolved", "resolved at"),
}
HOURS_IN = {
    **dict.fromkeys(("s", "sec", "seconds"), 1 / 3600),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 1 / 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 1.0),
    **dict.fromkeys(("d", "day", "days"), 24.0),
}
NOT_GIVEN = frozenset({"", "-", "–", "—", "n/a", "na", "none", "null"})

_EVENT = "(incident|interruption|occurrence|failure|fault|event|outage|ticket)"
_AMOUNT = "(count|cnt|qty|quantity|tally)"
# "Incident number" names one incident, and "number of incidents" counts them.
_NUMBER = "(number|num|no|nr|n|#)"
_COUNT = re.compile(
    rf"(total )?({_AMOUNT}|(({_AMOUNT}|{_NUMBER}|sum) (of )?)?{_EVENT}s|"
    rf"{_EVENT}s? ({_AMOUNT}|total)|{_EVENT}s {_NUMBER})"
)
_ABOUT_COUNTS = re.compile(rf"\b({_AMOUNT}|{_NUMBER} of|{_EVENT}s|total|times|frequency|how many)\b")
_LABEL = re.compile(
    rf"(\w+ )*(id|serial|code|xid|severity|priority|year|quarter|month|week|date)|"
    rf"({_EVENT}|case|job|node|host|server|gpu|rack|row|slot|pod|hall)( {_NUMBER})?"
)


def words_of(header: str) -> list[str]:
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold()) or [""]


def known_columns(row: Sequence[str]) -> dict[str, int]:
    """Where each known column is, but for the count. A repair time's header may end in its unit."""
    spelled = map(words_of, row)
    plain = [" ".join(words[:-1] if len(words) > 1 and words[-1] in HOURS_IN else words) for words in spelled]
    found = {name: next((plain.index(w) for w in wordings if w in plain), None) for name, wordings in HEADERS.items()}
    return {name: at for name, at in found.items() if at is not None}


def counts_incidents(header: str) -> bool:
    return bool(_COUNT.fullmatch(" ".join(words_of(header))))


def may_count(header: str, cells: Sequence[str]) -> bool:
    """Whether the column could say how many incidents a row stands for. To overlook one would make every rate low."""
    words, given = words_of(header), [cell for cell in cells if cell.casefold() not in NOT_GIVEN]
    title = " ".join(words)
    if _LABEL.fullmatch(title) or (len(words) > 1 and words[-1] in HOURS_IN):
        return False
    numbers = [whole_number(cell) for cell in given]
    if _ABOUT_COUNTS.search(title):
        return any(char.isdigit() for cell in given for char in cell)
    numbers_the_rows = len(numbers) > 2 and numbers == list(range(1, len(numbers) + 1))
    return sum(number not in (None, 1) for number in numbers) > numbers.count(None) and not numbers_the_rows


def whole_number(cell: str) -> int | None:
    """None unless the cell has just one reading as a whole number."""
    written = parse_written(cell)
    whole = {int(n) for n in written.readings.values() if n == int(n)} if written and not written.rest else set()
    return whole.pop() if len(whole) == 1 else None


def column_titles(headers: Sequence[str]) -> Mapping[int, str]:
    """A name for each column by which it can be chosen, even if its header is empty or repeated."""
    return {
        at: header if header and headers.count(header) == 1 else f"{header} (column {at + 1})".lstrip()
        for at, header in enumerate(headers)
    }
