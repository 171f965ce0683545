"""One cell to one field's value, or to the reason why that would take a guess."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from inventory.files import dates, money
from inventory.files.escaping import ERROR_TEXT, extra_value, is_guarded, split_list, unguard
from inventory.files.everyday import choice_meant
from inventory.files.grid import Cell, Converted, Formatted, Unreadable, text_of
from inventory.files.headers import WIDTHS, Column
from inventory.files.numbers import COMMA, POINT, Written, parse_written
from inventory.files.units import MUST_BE_STATED, Unit, find_unit, own_unit, units_for
from inventory.files.vocabulary import split_power_factor, words
from inventory.sitefile.fields import CURVES, NUMERIC_KINDS, Field, Kind, Table
from inventory.sitefile.problems import did_you_mean

YES = frozenset("yes y true t x 1 on ja wahr oui vrai si sí verdadero sim да 是 ✓ ✔ ☑ ☒".split())  # noqa: SIM905
NO = frozenset("no n false f 0 off nein falsch non faux falso não нет 否 ☐ - – —".split())  # noqa: SIM905
NOT_GIVEN = frozenset({"n/a", "n.a.", "na", "none", "null"})
DASHES = frozenset("-–—")
# Usual ways to write a number in one particular field: U40, N+1, three-phase.
PHRASES = {
    "position_u": (re.compile(r"r?u ?([\d.,]+)"), {}),
    "quantity": (re.compile(r"[x×]? ?([\d.,]+) ?(?:[x×]|pcs?\.?|ea|units?|nos?\.?)?"), {}),
    "spare_units": (re.compile(r"n ?\+ ?(\d+)"), {"n": "0"}),
    "phases": (re.compile(r"(1|3|single|three)[- ]?(?:phase|ph|p|φ)"), {"single": "1", "three": "3", "dc": "1"}),
}
CONVERTED_DIGITS = 12
DATE_ORDER = "date_order"  # the key of its question


class BadCell(Exception):
    """`asks` is the answer that would settle it."""

    def __init__(self, message: str, remedy: str, asks: str = "") -> None:
        self.message, self.remedy, self.asks = message, remedy, asks


@dataclass(frozen=True)
class Marks:
    """The decimal mark that a sheet proves, and the weaker one that its delimiter or its fellow files suggest.

    The weaker one can confirm that 10.125 has decimals, but never turns 1,200 into twelve hundred.
    """

    proven: str = ""
    usual: str = ""


@dataclass
class CellReader:
    """Reads one column. None is a blank."""

    table: Table
    column: Column
    field: Field
    marks: Marks
    date_order: str = ""
    used_power_factor: bool = False
    currencies: frozenset[str] = frozenset()  # the signs and codes that stood beside amounts
    placeholder: str = ""  # such as n/a, if one was read as a blank

    def read(self, cell: Cell, power_factor: float | None = None) -> Any:
        if isinstance(cell, Unreadable):
            raise BadCell(cell.message, cell.remedy)
        text = unguard(cell) if isinstance(cell, str) else text_of(cell)
        if not text:
            return None
        if self.field.kind is Kind.TEXT:
            return extra_value(text) if self.column.is_extra else text
        if text[0] in "#E" and ERROR_TEXT.fullmatch(text) and not is_guarded(text_of(cell)):
            raise BadCell(f"The cell holds the error {text}.", "Correct the formula, or type the value.")
        if self.field.kind in NUMERIC_KINDS:
            return self._checked(self._number(cell, text, power_factor))
        if self.field.kind is Kind.DATE:
            return self._date(text)
        if isinstance(cell, Converted):
            message = f"The spreadsheet holds this as a {cell.into}, so what was typed is lost."
            raise BadCell(message, "Format the column as Text, and type it again.")
        return self._words(text)

    def _words(self, text: str) -> Any:
        match self.field.kind:
            case Kind.BOOL if self.field.name == "half_width" and words(text) in WIDTHS:
                return WIDTHS[words(text)]
            case Kind.BOOL:
                return _flag(text)
            case Kind.CHOICE:
                return self._choice(text)
            case Kind.LIST:
                return split_list(text) or None
            case Kind.CURVE:
                return [self._curve_point(item) for item in split_list(text)]
        return text

    def _date(self, text: str) -> str | None:
        if text.casefold() in NOT_GIVEN or text in DASHES:
            self.placeholder = text
            return None
        try:
            return dates.read_day(text, self.date_order).isoformat()
        except dates.AmbiguousDate as error:
            raise BadCell(str(error), "Say whether the day or the month comes first.", DATE_ORDER) from error
        except ValueError as error:
            hint = "Format the column as Date. Or else: " if text.isdecimal() and len(text) == 5 else ""
            raise BadCell(str(error), hint + dates.EXAMPLES) from error

    def _money(self, cell: Cell, text: str) -> float | None:
        heading = money.split_header(self.column.header)[1]
        if (typed := money.parse_money(text)) is None:
            self._refuse_unless_blank(text)
            return None
        self.currencies |= {typed.currency, heading.currency} - {""}
        scale = heading.scale if typed.scale == 1 else typed.scale
        if not isinstance(cell, str):
            return _plain(typed.written.readings[POINT] * scale)
        # A program that writes 1.125 adds no sign, and would write 250.000 as 250.
        is_grouped = typed.currency or (not self.marks.proven and ("," in text or text.endswith("0")))
        return _plain((scale == 1 and is_grouped and typed.in_thousands) or self._settle(typed.written, text) * scale)

    def _choice(self, text: str) -> str | None:
        choice = choice_meant(self.field, text)
        if choice is None and (text.casefold() in NOT_GIVEN or text in DASHES):
            self.placeholder = text
        elif choice is None:
            remedy = f"{did_you_mean(text, self.field.choices)}Write one of them, or say what it means."
            raise BadCell(f"This is not one of: {', '.join(self.field.choices)}.", remedy)
        return choice

    def _checked(self, value: float | None) -> float | None:
        if value is not None and self.field.name == "volts":
            return abs(value)  # Telecom DC is written as -48 V.
        if value is not None and self.field.name == "quantity" and (value < 0 or value % 1):
            raise BadCell("A quantity is a whole number, 0 or more.", "Correct it.")
        return value

    def _curve_point(self, item: str) -> list[float]:
        parts = [parse_written(part) for part in item.split(":")]
        if len(parts) != 2 or not all(part and not part.rest for part in parts):
            raise BadCell("This is not a curve.", f"Write pairs of {CURVES[self.field.name].pairs}.")
        # What follows the colon is a throughput or one server's flow, which is never in the thousands.
        return [_plain(self._settle(part, item, is_small=index == 1)) for index, part in enumerate(parts) if part]

    def _number(self, cell: Cell, text: str, power_factor: float | None) -> float | None:
        if isinstance(cell, Converted | Formatted):
            if cell.value is None:
                message = "The spreadsheet holds a date or a time here, not a number."
                raise BadCell(message, "Format the column as Number, and type it again.")
            if isinstance(cell, Converted) or text[-1].isdigit():
                cell = cell.value
        if self.field.money:
            return self._money(cell, repr(cell) if isinstance(cell, float) else text)
        if isinstance(cell, float):
            return self._in_own_unit(Decimal(repr(cell)), "", power_factor)
        text = self._without_phrase(text)
        written = parse_written(text)
        if written is None:
            self._refuse_unless_blank(text)
            return None
        value = written.readings[POINT] if isinstance(cell, Formatted) else self._settle(written, text)
        return self._in_own_unit(value, written.rest, power_factor)

    def _without_phrase(self, text: str) -> str:
        if self.field.name not in PHRASES:
            return text
        pattern, spelled = PHRASES[self.field.name]
        match = pattern.fullmatch(text.casefold())
        found = match[1] if match else text
        return spelled.get(found.casefold(), found)

    def _refuse_unless_blank(self, text: str) -> None:
        if text.casefold() in NOT_GIVEN or (text in DASHES and self.field.default == 0):
            self.placeholder = text
            return
        if text in DASHES:
            raise BadCell("A dash may mean zero or not given.", "Write 0, or leave the cell empty.")
        if text.startswith("="):
            raise BadCell("This is a formula without its value.", "Save the values, not the formulas.")
        raise BadCell("This is not a number.", "Write a number, or leave the cell empty if it is not known.")

    def _settle(self, written: Written, text: str, *, is_small: bool = False) -> Decimal:
        readings = written.readings
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if self.marks.proven:
            return readings[self.marks.proven]
        if self.marks.usual and self.marks.usual in text:
            return readings[self.marks.usual]
        small, large = sorted(readings.values(), key=abs)
        if self.field.kind is Kind.COUNT and small != int(small):
            return large
        if is_small or self.field.kind is Kind.SHARE:
            return small
        mark = "comma" if COMMA in text else "point"
        message = f"This is ambiguous: {_plain(large)} if the {mark} separates thousands, or {_plain(small)} if it is"
        remedy = "Write it without a thousands separator, or state the decimal mark."
        raise BadCell(f"{message} a decimal {mark}.", remedy, "decimal")

    def _in_own_unit(self, value: Decimal, rest: str, power_factor: float | None) -> float:
        if not value.is_finite():
            raise BadCell("This is not a finite number.", "Write a number.")
        rest, stated = split_power_factor(rest) if rest else ("", "")
        own, unit = own_unit(self.field), self._unit(value, rest.strip(" ()"))
        if own is None or unit is None or unit == own:
            return _plain(value)
        value = value * unit.size / own.size
        if unit.measure == "apparent power":
            value *= self._power_factor(stated or self.column.power_factor or power_factor, unit)
        return _plain(Decimal(f"{value:.{CONVERTED_DIGITS}g}"))

    def _unit(self, value: Decimal, stated: str) -> Unit | None:
        allowed = units_for(self.table, self.field)
        symbols = ", ".join(unit.symbol for unit in allowed)
        unit = find_unit(stated) if stated else self.column.unit
        if (stated or unit) and unit not in allowed:
            if not allowed:
                raise BadCell("This is not a plain number.", "Write the number alone.")
            named = stated or (unit and unit.symbol)
            raise BadCell(f"'{named}' is not a unit for this figure.", f"Use one of: {symbols}.")
        if unit is None and allowed and allowed[0].measure in MUST_BE_STATED and value:
            example = f"{self.column.header or self.field.label} ({allowed[0].symbol})"
            raise BadCell("The column states no unit.", f"Put one in its header, such as '{example}'.", "unit")
        if unit and unit.symbol == "%" and not stated and 0 < value < 1:
            message = f"Under a header in %, this may be {_plain(value)}% or {_plain(value * 100)}%."
            raise BadCell(message, "Write the % sign in the cell.")
        return unit

    def _power_factor(self, stated: str | float | None, unit: Unit) -> Decimal:
        if stated is None:
            remedy = f"State it in the header, such as '({unit.symbol}, PF 0.95)', or in a 'Power factor' column."
            raise BadCell(f"{unit.symbol} gives no real power without a power factor.", remedy, "power_factor")
        if not 0 < float(stated) <= 1:
            raise BadCell(f"The power factor {stated} is not possible.", "It lies above 0, up to 1.")
        self.used_power_factor = True
        return Decimal(str(stated))


def _flag(text: str) -> bool | None:
    folded = text.casefold()
    if folded in YES or folded in NO:
        return folded in YES
    if folded in NOT_GIVEN:
        return None
    raise BadCell("This is neither yes nor no.", "Write yes, no or x.")


def _plain(value: Decimal) -> float:
    number = float(value)
    if not math.isfinite(number):
        raise BadCell("This number is far too large.", "Correct it.")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
