"""The building blocks of the schema: what a field and a table are."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

Record = dict[str, Any]
Document = dict[str, Any]
Key = tuple[Any, ...]

EXTRA_PREFIX = "x_"
# What imports keep on records to tell later edits from their own figures. Files carry these, but no reader needs them.
BOOKKEEPING = frozenset({"x_netbox_given", "x_asked"})


class Kind(StrEnum):
    """What a field holds. Every number is finite and not negative."""

    NAME = "name"  # one short line of text
    TEXT = "text"  # free text
    CHOICE = "choice"
    BOOL = "bool"
    COUNT = "count"  # a whole number
    NUMBER = "number"
    HALVES = "halves"  # rack units, in steps of 0.5
    SHARE = "share"  # 0..1
    DATE = "date"  # as text: 2027-04-01
    LIST = "list"  # of text; in a cell: a|b
    CURVE = "curve"  # of pairs of numbers, as CURVES says; in a cell: 600:0.966|700:1


NUMERIC_KINDS = frozenset({Kind.COUNT, Kind.NUMBER, Kind.HALVES, Kind.SHARE})


class Curve(NamedTuple):
    """How to speak of a curve's pairs, and the format of one."""

    pairs: str
    point: str


CURVES = {
    "cap_curve": Curve("watts and throughput, such as 600:0.966|700:1", "{1:.0%} at {0:g} W"),
    "coolant_curve": Curve("°C and L/min, such as 25:3.3|45:9.8", "{1:g} L/min at {0:g} °C"),
}


@dataclass(frozen=True)
class Field:
    """One column of a table.

    `default` says what an absent value means: it is never written into a document. `reference` is the table whose
    names the field holds. A `required` field may be absent where the field named by `unless` stands in for it.
    """

    name: str
    kind: Kind
    label: str
    help: str
    unit: str = ""
    required: bool = False
    unless: str = ""
    default: Any = None
    choices: tuple[str, ...] = ()
    reference: str = ""
    positive: bool = False
    money: bool = False  # in the site's currency, whose amounts may be larger than any other
    since: int = 1  # the format that a file with this field needs
    later_choices: tuple[str, ...] = ()  # those of its choices that need format 2

    @property
    def always_required(self) -> bool:
        return self.required and not self.unless


@dataclass(frozen=True, eq=False)
class Table:
    """A list of flat records. `key` names the fields that identify one; `label` is the word for one."""

    name: str
    label: str
    help: str
    fields: tuple[Field, ...]
    key: tuple[str, ...] = ("name",)
    since: int = 1

    @cached_property
    def by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @cached_property
    def required(self) -> tuple[Field, ...]:
        return tuple(field for field in self.fields if field.required)

    @cached_property
    def references(self) -> tuple[Field, ...]:
        return tuple(field for field in self.fields if field.reference)

    def key_of(self, record: Record) -> Key:
        return tuple([record.get(name) for name in self.key])

    def title_of(self, record: Record) -> str:
        """How messages name a record: `ups-1`, or `Hall 1 / A / 3`."""
        return " / ".join(str(part) for part in self.key_of(record) if part is not None)

    def value(self, record: Record, name: str) -> Any:
        """A field's value, or else its default."""
        return record.get(name, self.by_name[name].default)
