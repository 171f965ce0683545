"""The built-in rack PDUs and power shelves: common ratings, and no maker's product."""

from typing import NamedTuple

from inventory.sitefile.fields import Record
from inventory.sitefile.provenance import source_note

DESIGN_GUIDE = "a circuit in NVIDIA's DGX SuperPOD H100 data center design guide, via third-party notes"
USUAL = "estimate: a usual rating"


class Mains(NamedTuple):
    volts: int
    phases: int
    min_volts: int
    max_volts: int
    derating: float


IEC_SINGLE, IEC_WYE = Mains(230, 1, 220, 240, 1), Mains(400, 3, 380, 415, 1)
US_SINGLE, US_DELTA, US_WYE = Mains(208, 1, 200, 240, 0.8), Mains(208, 3, 200, 240, 0.8), Mains(415, 3, 380, 415, 0.8)
US_SHELF = US_WYE._replace(max_volts=480)


def _unit(name: str, description: str, mains: Mains, amps: int, plug: str, **more: tuple[object, str]) -> Record:
    figures = {
        "amps": (amps, USUAL),
        "phases": (mains.phases, USUAL),
        "min_volts": (mains.min_volts, USUAL),
        "max_volts": (mains.max_volts, USUAL),
        "derating": (mains.derating, "estimate: 0.8 on North American breakers, 1 on IEC circuits"),
        "plug": (plug, "estimate: the usual plug for the rating"),
        **more,
    }
    values = {field: value for field, (value, _) in figures.items()}
    sources = [source_note(field, value, note) for field, (value, note) in figures.items()]
    return {"name": name, **values, "description": description, "sources": sources}


def _pdu(mains: Mains, amps: int, plug: str, source: str = USUAL) -> tuple[Record, str]:
    """The entry and its display name."""
    name, kind = f"pdu-{mains.volts}v-{amps}a-{mains.phases}ph", "three-phase" if mains.phases == 3 else "single-phase"
    entry = _unit(name, f"A vertical rack PDU for a {kind} {amps} A circuit at {mains.volts} V.", mains, amps, plug)
    entry["sources"][0] = source_note("amps", amps, source)
    return entry, f"PDU {amps} A, {mains.volts} V {kind}"


def _shelf(kw: int, max_kw: tuple[float, str], mains: Mains, amps: int, plug: str) -> tuple[Record, str]:
    description = f"A power shelf of {kw} kW for a rack's busbar, on a {amps} A circuit."
    figures = {"shelf": (True, USUAL), "power_factor": (0.99, "estimate"), "max_kw": max_kw}
    return _unit(f"shelf-{kw}kw-{amps}a", description, mains, amps, plug, **figures), f"Power shelf {kw} kW, {amps} A"


ORV3_SHELF = 15.3, "estimate: Open Rack v3's 15 kW at N+1 (via third-party notes), with its losses"
NVL72_SHELF = 33.8, "estimate: the 33 kW of each of an NVL72's eight (via third-party notes), with its losses"

_UNITS = (
    _pdu(IEC_SINGLE, 16, "IEC 60309 16 A 2P+E"),
    _pdu(IEC_SINGLE, 32, "IEC 60309 32 A 2P+E"),
    _pdu(IEC_SINGLE, 63, "IEC 60309 63 A 2P+E", DESIGN_GUIDE),
    _pdu(IEC_WYE, 16, "IEC 60309 16 A 3P+N+E"),
    _pdu(IEC_WYE, 32, "IEC 60309 32 A 3P+N+E", DESIGN_GUIDE),
    _pdu(IEC_WYE, 63, "IEC 60309 63 A 3P+N+E"),
    _pdu(US_SINGLE, 20, "NEMA L6-20P"),
    _pdu(US_SINGLE, 30, "NEMA L6-30P"),
    _pdu(US_DELTA, 30, "NEMA L15-30P"),
    _pdu(US_DELTA, 50, "CS8365C"),
    _pdu(US_DELTA, 60, "IEC 60309 60 A 3P+E", DESIGN_GUIDE),
    _pdu(US_WYE, 30, "IEC 60309 30 A 3P+N+E"),
    _pdu(US_WYE, 60, "IEC 60309 60 A 3P+N+E", DESIGN_GUIDE),
    _pdu(US_WYE, 100, "IEC 60309 100 A 3P+N+E"),
    _shelf(18, ORV3_SHELF, US_SHELF, 30, "IEC 60309 30 A 3P+N+E"),
    _shelf(18, ORV3_SHELF, IEC_WYE, 32, "IEC 60309 32 A 3P+N+E"),
    _shelf(33, NVL72_SHELF, US_SHELF, 60, "IEC 60309 60 A 3P+N+E"),
    _shelf(33, NVL72_SHELF, IEC_WYE, 63, "IEC 60309 63 A 3P+N+E"),
)
RACK_PDUS = tuple(entry for entry, _ in _UNITS)
PDU_NAMES = {entry["name"]: title for entry, title in _UNITS}
