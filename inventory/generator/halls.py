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
CATCHER = "catcher"
# The two sources of a rack in a block are the block's transfer switches.
HALL_TOPOLOGIES = TOPOLOGIES | {CATCHER: Topology("Blocks with a catcher", 2, 2)}


@dataclass(frozen=True, kw_only=True)
class HallDesign:
    """`power_kw` is the IT load that survives the loss of a source. A figure of None means no such limit or part."""

    name: str
    rows: int
    positions_per_row: int
    power_kw: float
    topology: str = "2n"
    # With a catcher: how many UPS share the rows out between them.
    blocks: int = 4
    # Each stretch of a row has its own busway for each feed.
    stretches_per_row: int = 1
    rows_per_pdu: int = 6
    # How far busways, PDUs and zones are rated above their even share, so that load can be uneven.
    diversity: float = 1.5
    air_kw: float | None = None
    rows_per_air_zone: int = 2
    # Heat to air from one position, on average over so many neighbours.
    position_air_kw: float | None = None
    air_neighbours: int = 1
    liquid_kw: float | None = None
    liquid_lpm: float | None = None
    supply_c: float | None = None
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
        if self.topology not in HALL_TOPOLOGIES:
            raise ValueError(f"The topology must be one of: {', '.join(HALL_TOPOLOGIES)}.")
        if self.topology == CATCHER and not 1 <= self.blocks <= self.rows:
            raise ValueError("Each block needs at least one row.")


def wire_hall(design: HallDesign) -> Tables:
    """The names of nodes, zones and pods start with the hall's, so that several halls make one site."""
    spans = list(_spans(design))
    rows = [{"hall": design.name, "name": _row_name(design, row)} for row in range(design.rows)]
    return {
        "halls": [_given(name=design.name, power_kw=design.power_kw, cooling_kw=design.air_kw) | _stretches(design)],
        "rows": [row | {"max_kg": design.row_kg} for row in rows if design.row_kg is not None],
        "power_nodes": (_connect_blocks if design.topology == CATCHER else _connect_power)(design, spans),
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


def _stretches(design: HallDesign) -> Record:
    if design.position_air_kw is None or design.air_neighbours == 1:
        return {}
    kw = round(design.position_air_kw * design.air_neighbours, 6)
    return {"stretch_positions": design.air_neighbours, "stretch_air_kw": kw}


def _row_name(design: HallDesign, row: int) -> str:
    return f"R{row + 1:0{max(2, len(str(design.rows)))}}"


def _spans(design: HallDesign) -> Iterator[tuple[int, Record]]:
    """Each span with the index of its row."""
    stretches, air_kw = design.stretches_per_row, design.position_air_kw if design.air_neighbours == 1 else None
    ends = [design.positions_per_row * part // stretches for part in range(stretches + 1)]
    for row, (before, last) in itertools.product(range(design.rows), itertools.pairwise(ends)):
        place = {"hall": design.name, "row": _row_name(design, row), "first": before + 1, "last": last}
        yield row, place | _given(max_kw=design.position_kw, max_kg=design.position_kg, max_air_kw=air_kw)


def _share(design: HallDesign, spans: Iterable[Record], rows: int) -> float:
    """The part of a capacity for `rows` rows that these spans may take."""
    positions = sum(span["last"] - span["first"] + 1 for span in spans)
    return min(1.0, design.diversity * positions / (rows * design.positions_per_row))


def _connect_power(design: HallDesign, spans: list[tuple[int, Record]]) -> list[Record]:
    topology = TOPOLOGIES[design.topology]
    sources, source_kw = "ABCD"[: topology.sources], math.ceil(design.power_kw / topology.sources_left)
    nodes = [_given(name=f"{design.name} UPS {s}", capacity_kw=source_kw, parent=design.supply) for s in sources]
    return [*nodes, *_distribute(design, spans, dict(zip(sources, nodes, strict=True)))]


def _connect_blocks(design: HallDesign, spans: list[tuple[int, Record]]) -> list[Record]:
    """Each block's UPS feeds its rows through two transfer switches, which change over to the one spare UPS."""
    block_kw, catcher = math.ceil(design.power_kw / design.blocks), f"{design.name} catcher"
    nodes = [_given(name=catcher, capacity_kw=block_kw, parent=design.supply)]
    for block, its_spans in itertools.groupby(spans, lambda pair: pair[0] * design.blocks // design.rows + 1):
        ups = _given(name=f"{design.name} UPS {block}", capacity_kw=block_kw, parent=design.supply)
        switch = {"capacity_kw": block_kw, "parent": ups["name"], "alternate": catcher}
        sides = {side: {"name": f"{design.name} transfer switch {block}{side}"} | switch for side in "AB"}
        nodes += [ups, *sides.values(), *_distribute(design, list(its_spans), sides, str(block))]
    return nodes


def _distribute(
    design: HallDesign, spans: list[tuple[int, Record]], sources: dict[str, Record], block: str = ""
) -> list[Record]:
    """PDUs and busways. Stretches take the combinations of sources in turn, which spreads a failed source's load."""
    topology = HALL_TOPOLOGIES[design.topology]
    turns = itertools.cycle(itertools.combinations(sources, topology.feeds))
    # Blocks are of one size though their numbers of rows may differ, so each shares out its own power.
    power_kw, rows = design.power_kw / (design.blocks if block else 1), spans[-1][0] - spans[0][0] + 1
    pdus: dict[str, Record] = {}
    busways = []
    for index, (row, span) in enumerate(spans):
        feed_kw = math.ceil(power_kw * _share(design, [span], rows) / topology.feeds_left)
        span["feeds"] = []
        for source in next(turns):
            name = f"{design.name} PDU {block}{source}{(row - spans[0][0]) // design.rows_per_pdu + 1}"
            pdu = pdus.setdefault(name, {"name": name, "capacity_kw": 0, "parent": sources[source]["name"]})
            pdu["capacity_kw"] = min(sources[source]["capacity_kw"], pdu["capacity_kw"] + feed_kw)
            busway = f"{design.name} {span['row']} busway {index % design.stretches_per_row + 1}{source}"
            busways.append({"name": busway, "capacity_kw": feed_kw, "parent": name})
            span["feeds"].append(busway)
    return [*sorted(pdus.values(), key=lambda pdu: pdu["parent"]), *busways]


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
    lpm, supply_c = (design.liquid_lpm, design.supply_c) if medium == "liquid" else (None, None)
    yield _given(name=plant, capacity_kw=total_kw, capacity_lpm=lpm, supply_c=supply_c)
    for number, group in _groups(spans, rows_each):
        name, share = f"{design.name} {medium} zone {number}", _share(design, group, rows)
        flow = lpm and math.ceil(lpm * share)
        yield _given(name=name, capacity_kw=math.ceil(total_kw * share), parent=plant, capacity_lpm=flow)
        for span in group:
            span[f"{medium}_zone"] = name


def _connect_pods(design: HallDesign, spans: list[tuple[int, Record]]) -> list[Record]:
    pods = []
    for number, group in _groups(spans, design.rows_per_pod) if design.rows_per_pod else ():
        pods.append(_given(name=f"{design.name} pod {number}", max_gpus=design.gpus_per_pod))
        for span in group:
            span["pod"] = pods[-1]["name"]
    return pods
