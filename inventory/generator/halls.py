"""Wires a hall from a short description: its positions, power tree, cooling zones and pods."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.schema import FORMAT, TABLES

Tables = dict[str, list[Record]]


class Topology(NamedTuple):
    """Each rack takes `feeds` of the hall's `sources`."""

    label: str
    sources: int
    feeds: int

    @property
    def sources_left(self) -> int:
        """How many sources must be able to carry the whole hall."""
        return max(1, self.sources - 1)

    @property
    def feeds_left(self) -> int:
        return max(1, self.feeds - 1)


TOPOLOGIES = {
    "single": Topology("Single feed", 1, 1),
    "2n": Topology("2N", 2, 2),
    "n+1": Topology("N+1 on three feeds", 3, 3),
    "4-make-3": Topology("4-make-3", 4, 2),
}


@dataclass(frozen=True, kw_only=True)
class HallDesign:
    """`power_kw` is the IT load that survives the loss of a source. A figure of None means no such limit or part."""

    name: str
    rows: int
    positions_per_row: int
    power_kw: float
    topology: str = "2n"
    # Each stretch of a row has its own busway for each feed.
    stretches_per_row: int = 1
    rows_per_pdu: int = 6
    # How far busways, PDUs and zones are rated above their even share, so that load can be uneven.
    diversity: float = 1.5
    air_kw: float | None = None
    rows_per_air_zone: int = 2
    liquid_kw: float | None = None
    # The last rows of the hall have liquid cooling.
    liquid_rows: int = 0
    rows_per_cdu: int = 2
    rows_per_pod: int | None = None
    gpus_per_pod: int | None = None
    position_kw: float | None = None
    position_kg: float | None = None
    row_kg: float | None = None
    # A node above the hall's sources, which the caller adds to the site.
    supply: str | None = None

    def __post_init__(self) -> None:
        counts = (self.rows, self.stretches_per_row, self.rows_per_pdu, self.rows_per_air_zone, self.rows_per_cdu)
        if min(counts) < 1 or self.positions_per_row < self.stretches_per_row:
            raise ValueError("A hall needs at least one row, and one position in each stretch of a row.")
        if not 0 <= self.liquid_rows <= self.rows or bool(self.liquid_rows) != (self.liquid_kw is not None):
            raise ValueError("Liquid cooling needs its capacity, and from one row up to all of the hall's.")
        if self.topology not in TOPOLOGIES:
            raise ValueError(f"The topology must be one of: {', '.join(TOPOLOGIES)}.")


def wire_hall(design: HallDesign) -> Tables:
    """The names of nodes, zones and pods start with the hall's, so that several halls make one site."""
    spans = list(_spans(design))
    rows = [{"hall": design.name, "name": _row_name(design, row)} for row in range(design.rows)]
    return {
        "halls": [_given(name=design.name, power_kw=design.power_kw, cooling_kw=design.air_kw)],
        "rows": [row | {"max_kg": design.row_kg} for row in rows if design.row_kg is not None],
        "power_nodes": _connect_power(design, spans),
        "cooling_zones": list(_connect_cooling(design, spans)),
        "pods": _connect_pods(design, spans),
        "positions": [span for _, span in spans],
    }


def assemble(name: str, parts: Iterable[Tables], **fields: object) -> Document:
    """One site from the tables of its halls and other parts."""
    tables: Tables = {table: [] for table in TABLES}
    for part in parts:
        for table, records in part.items():
            tables[table] += records
    return {"format": FORMAT, "site": name, **{table: rows for table, rows in tables.items() if rows}, **fields}


def _given(**fields: object) -> Record:
    return {name: value for name, value in fields.items() if value is not None}


def _row_name(design: HallDesign, row: int) -> str:
    return f"R{row + 1:0{max(2, len(str(design.rows)))}}"


def _spans(design: HallDesign) -> Iterator[tuple[int, Record]]:
    """Each span with the index of its row."""
    stretches = design.stretches_per_row
    ends = [design.positions_per_row * part // stretches for part in range(stretches + 1)]
    for row, (before, last) in itertools.product(range(design.rows), itertools.pairwise(ends)):
        place = {"hall": design.name, "row": _row_name(design, row), "first": before + 1, "last": last}
        yield row, place | _given(max_kw=design.position_kw, max_kg=design.position_kg)


def _share(design: HallDesign, spans: Iterable[Record], rows: int) -> float:
    """The part of a capacity for `rows` rows that these spans may take."""
    positions = sum(span["last"] - span["first"] + 1 for span in spans)
    return min(1.0, design.diversity * positions / (rows * design.positions_per_row))


def _connect_power(design: HallDesign, spans: list[tuple[int, Record]]) -> list[Record]:
    """Stretches take the combinations of sources in turn, which spreads a failed source's load over all the others."""
    topology = TOPOLOGIES[design.topology]
    sources, source_kw = "ABCD"[: topology.sources], math.ceil(design.power_kw / topology.sources_left)
    nodes = [_given(name=f"{design.name} UPS {s}", capacity_kw=source_kw, parent=design.supply) for s in sources]
    turns = itertools.cycle(itertools.combinations(sources, topology.feeds))
    pdus: dict[str, Record] = {}
    busways = []
    for index, (row, span) in enumerate(spans):
        feed_kw = math.ceil(design.power_kw * _share(design, [span], design.rows) / topology.feeds_left)
        span["feeds"] = []
        for source in next(turns):
            name = f"{design.name} PDU {source}{row // design.rows_per_pdu + 1}"
            pdu = pdus.setdefault(name, {"name": name, "capacity_kw": 0, "parent": f"{design.name} UPS {source}"})
            pdu["capacity_kw"] = min(source_kw, pdu["capacity_kw"] + feed_kw)
            busway = f"{design.name} {span['row']} busway {index % design.stretches_per_row + 1}{source}"
            busways.append({"name": busway, "capacity_kw": feed_kw, "parent": name})
            span["feeds"].append(busway)
    return [*nodes, *sorted(pdus.values(), key=lambda pdu: pdu["parent"]), *busways]


def _groups(spans: list[tuple[int, Record]], rows_each: int) -> Iterator[tuple[int, list[Record]]]:
    """The spans of neighbouring rows, numbered from 1."""
    for index, group in itertools.groupby(spans, lambda pair: (pair[0] - spans[0][0]) // rows_each):
        yield index + 1, [span for _, span in group]


def _connect_cooling(design: HallDesign, spans: list[tuple[int, Record]]) -> Iterator[Record]:
    # Once a site has any cooling zone, a position needs an air zone. With no figure given, it cools all the power.
    air_kw = design.power_kw if design.air_kw is None and design.liquid_rows else design.air_kw
    if air_kw is not None:
        yield from _zones(design, "air", air_kw, spans, design.rows_per_air_zone)
    if design.liquid_kw is not None:
        piped = [(row, span) for row, span in spans if row >= design.rows - design.liquid_rows]
        yield from _zones(design, "liquid", design.liquid_kw, piped, design.rows_per_cdu)


def _zones(
    design: HallDesign, medium: str, total_kw: float, spans: list[tuple[int, Record]], rows_each: int
) -> Iterator[Record]:
    plant, rows = f"{design.name} {medium} plant", spans[-1][0] - spans[0][0] + 1
    yield {"name": plant, "capacity_kw": total_kw}
    for number, group in _groups(spans, rows_each):
        name = f"{design.name} {medium} zone {number}"
        yield {"name": name, "capacity_kw": math.ceil(total_kw * _share(design, group, rows)), "parent": plant}
        for span in group:
            span[f"{medium}_zone"] = name


def _connect_pods(design: HallDesign, spans: list[tuple[int, Record]]) -> list[Record]:
    pods = []
    for number, group in _groups(spans, design.rows_per_pod) if design.rows_per_pod else ():
        pods.append(_given(name=f"{design.name} pod {number}", max_gpus=design.gpus_per_pod))
        for span in group:
            span["pod"] = pods[-1]["name"]
    return pods
