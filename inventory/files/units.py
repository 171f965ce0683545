"""The units that a header or a cell may state, and their exact sizes."""

import re
import unicodedata
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from inventory.sitefile.fields import Field, Kind, Table

POUND, FOOT = Decimal("0.45359237"), Decimal("0.3048")
BTU_PER_HOUR = Decimal("1055.05585262") / 3600  # in watts


class Unit(NamedTuple):
    """`size` is in the first unit of its `measure`."""

    symbol: str
    measure: str
    size: Decimal


def _unit(symbol: str, measure: str, size: Decimal | int | str, spellings: str = "") -> dict[str, Unit]:
    return dict.fromkeys(map(_fold, (symbol, *spellings.split())), Unit(symbol, measure, Decimal(size)))


def _fold(text: str) -> str:
    text = re.sub("GB(?=/s|ps)", "Gbyte", text).replace("byteps", "byte/s")  # Only its case tells bytes from bits.
    return re.sub(r"[\s._]", "", unicodedata.normalize("NFKC", text).casefold()).replace("per", "/")


UNITS: dict[str, Unit] = {
    **_unit("W", "power", 1, "watt watts"),
    **_unit("kW", "power", 1_000, "kilowatt kilowatts kwe kwth kwr"),
    **_unit("MW", "power", 1_000_000, "megawatt megawatts"),
    **_unit("VA", "apparent power", 1),
    **_unit("kVA", "apparent power", 1_000),
    **_unit("MVA", "apparent power", 1_000_000),
    **_unit("BTU/h", "power", BTU_PER_HOUR, "btu/hr btuh btu/hour btuhr"),
    **_unit("kBTU/h", "power", BTU_PER_HOUR * 1_000, "kbtu/hr kbtuh mbh"),
    **_unit("tons", "refrigeration", BTU_PER_HOUR * 12_000, "ton tr rt tonsofrefrigeration refrigerationtons"),
    **_unit("kg", "weight", 1, "kgs kilogram kilograms kilos"),
    **_unit("g", "weight", "0.001", "gram grams"),
    **_unit("lb", "weight", POUND, "lbs pound pounds"),
    **_unit("tonnes", "weight", 1_000, "t tonne metricton metrictons"),
    **_unit("short tons", "weight", POUND * 2_000, "shortton uston ustons"),
    **_unit("m", "length", 1, "metre metres meter meters"),
    **_unit("cm", "length", "0.01"),
    **_unit("mm", "length", "0.001"),
    **_unit("in", "length", "0.0254", 'inch inches "'),
    **_unit("ft", "length", FOOT, "foot feet"),
    **_unit("CFM", "airflow", 1, "ft3/min"),
    **_unit("m3/h", "airflow", 1 / (FOOT**3 * 60), "m3/hr cmh"),
    **_unit("m3/s", "airflow", 60 / FOOT**3),
    **_unit("L/s", "airflow", Decimal("0.06") / FOOT**3),
    **_unit("L/min", "coolant flow", 1, "lpm litres/min liters/min litres/minute liters/minute"),
    **_unit("gpm", "coolant flow", "3.785411784", "gal/min usgpm"),
    **_unit("°C", "temperature", 1, "degc celsius"),
    **_unit("U", "rack units", 1, "ru ou he rackunits"),
    **_unit("V", "voltage", 1, "volt volts vac vdc"),
    **_unit("kV", "voltage", 1_000),
    **_unit("A", "current", 1, "amp amps ampere amperes"),
    **_unit("GB", "memory", 1),
    **_unit("TB", "memory", 1_000),
    **_unit("PB", "memory", 1_000_000),
    **_unit("s", "time", 1, "sec second seconds"),
    **_unit("min", "time", 60, "mins minute minutes"),
    **_unit("h", "time", 3_600, "hr hrs hour hours"),
    **_unit("Gb/s", "data rate", 1, "gbps gbit/s"),
    **_unit("GB/s", "data rate", 8, "gbyte/s"),
    **_unit("TFLOPS", "throughput", 1),
    **_unit("PFLOPS", "throughput", 1_000),
    **_unit("0-1", "share", 1, "0to1 fraction"),
    **_unit("%", "share", "0.01", "percent pct percentage"),
}
# A bare number under "Power" may be watts or kilowatts. Under "Voltage" it is volts.
MUST_BE_STATED = frozenset({"power", "weight", "length", "airflow", "coolant flow", "time", "data rate"})


@lru_cache(maxsize=1_000)
def find_unit(text: str) -> Unit | None:
    return UNITS.get(_fold(text))


def own_unit(field: Field) -> Unit | None:
    return find_unit("0-1" if field.kind is Kind.SHARE else field.unit)


@cache
def units_for(table: Table, field: Field) -> list[Unit]:
    """The units in which a field may be given, its own first."""
    own = own_unit(field)
    if own is None:
        return []
    measures = {own.measure}
    if own.measure == "power":
        measures.add("refrigeration" if "cooling" in table.name + field.name else "apparent power")
    return list(dict.fromkeys([own, *(unit for unit in UNITS.values() if unit.measure in measures)]))
