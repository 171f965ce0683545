"""Values that take an answer: those that cannot be read, and statuses under which a thing may draw nothing."""

from collections import Counter
from dataclasses import dataclass

from inventory.files.asking import counted
from inventory.files.entries import Sheet
from inventory.files.everyday import GONE, IDLE
from inventory.files.headers import Column
from inventory.files.listing import DEVICE_LIST
from inventory.files.sheet_answers import VALUES, SheetAsker, value_key
from inventory.files.vocabulary import words
from inventory.sitefile.fields import Kind
from inventory.sitefile.problems import shown

BLANK, DROP, NO_DRAW = "-", "leave out", "no draw"
WAYS_OUT = {BLANK: "Take it as an empty cell", DROP: "Leave out those rows"}
STATUSES = {
    "active": "In use: count its load",
    "planned": "Planned: count its load",
    NO_DRAW: "It stays, and draws nothing",
    DROP: WAYS_OUT[DROP],
}
MOST_ASKED = 12  # values of one column
LONGEST_VALUE = 100


@dataclass
class _Doubt:
    rows: int = 0
    kw: float | None = None


class Meanings:
    """What the answers, or their defaults, make of a sheet's values."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.choices = sheet, sheet.asker.choices
        self.defaults: dict[int, dict[str, str]] = {}
        self.given: dict[int, dict[str, str]] = {}
        for column, field in sheet.layout.mapped:
            if field.name == "status":
                self.defaults[column.index] = self._status_defaults(column)
            prefix = f"{column.letter}:is:"
            answers = {key.removeprefix(prefix): text for key, text in self.choices.items() if key.startswith(prefix)}
            if given := self.defaults.get(column.index, {}) | answers:
                self.given[column.index] = given
        self.doubts: dict[tuple[int, str], _Doubt] = {}

    def _status_defaults(self, column: Column) -> dict[str, str]:
        """A rack that is left out would free its position, so that takes an answer."""
        gone = DROP if self.sheet.table is DEVICE_LIST else "active"
        said = {value_key(text): words(text) for text in set(self.sheet.layout.texts(column))}
        return {text: gone if word in GONE else "active" for text, word in said.items() if word in IDLE or word in GONE}

    def of(self, column: Column, text: str) -> str | None:
        return self.given[column.index].get(value_key(text))

    def of_unread(self, column: Column) -> str | None:
        answer = self.choices.get(f"{column.letter}:others")
        return answer if answer in WAYS_OUT else None

    def count(self, column: Column, text: str, kw: float | None) -> None:
        doubt = self.doubts.setdefault((column.index, text), _Doubt())
        doubt.rows += 1
        if kw is not None:
            doubt.kw = (doubt.kw or 0) + kw

    def ask(self) -> None:
        """Those with the most at stake come first."""
        asker, asked = self.sheet.asker, Counter[int]()
        for (index, text), doubt in sorted(
            self.doubts.items(), key=lambda entry: (-(entry[1].kw or 0), -entry[1].rows)
        ):
            column, default = self.sheet.layout.columns[index], self.defaults.get(index, {}).get(value_key(text), "")
            settled = value_key(text) in self.given.get(index, ())
            asked[index] += not settled
            if settled or (asked[index] <= MOST_ASKED and len(text) <= LONGEST_VALUE):
                ask_meaning(asker, column, text, doubt.rows, doubt.kw, default)
            if not settled and (asked[index] > 1 or len(text) > LONGEST_VALUE or self.of_unread(column)):
                label = f"any other value under '{shown(column.header)}' that cannot be read"
                asker.choose(f"{column.letter}:others", label, WAYS_OUT, "", "", topic=VALUES)
            if default and _key(column, text) not in self.choices:
                stated = f", stating {doubt.kw:,.1f} kW" if doubt.kw else ""
                fate = "left out" if default == DROP else "counted as load"
                asker.warn(f"what is '{shown(text)}' is {fate} ({counted(doubt.rows, 'row')}{stated}).")


def ask_meaning(
    asker: SheetAsker, column: Column, text: str, rows: int, kw: float | None = None, default: str = ""
) -> None:
    field, key = column.field, _key(column, text)
    label, help = f"'{shown(text)}' under '{shown(column.header)}' means", f"It is in {counted(rows, 'row')}."
    if field is None or field.kind not in (Kind.CHOICE, Kind.BOOL):
        help += f" Type what it stands for, {BLANK} for an empty cell, or '{DROP}' to leave out those rows."
        asker.ask(key, label, default, help, topic=VALUES, stake_kw=kw)
        return
    options = {choice: choice.capitalize() for choice in field.choices or ("yes", "no")} | WAYS_OUT
    asker.choose(key, label, STATUSES if field.name == "status" else options, default, help, topic=VALUES, stake_kw=kw)


def _key(column: Column, text: str) -> str:
    return f"{column.letter}:is:{value_key(text)}"
