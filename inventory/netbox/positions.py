"""The positions of each row: where a rack stands, where a free cabinet waits, and where the planner adds floor."""

from collections import Counter
from collections.abc import Collection

from inventory.lists import free_floor
from inventory.netbox import custom, marks
from inventory.netbox.cabinets import Cabinets
from inventory.netbox.items import Item
from inventory.netbox.places import Places, Row
from inventory.netbox.ports import Ports
from inventory.netbox.power import PowerTree, usable_kw
from inventory.netbox.racks import Racks
from inventory.netbox.scope import Scope
from inventory.sitefile.fields import Record
from inventory.sitefile.provenance import assume
from inventory.sitefile.sizes import MAX_NAME_LENGTH


def _end_of(row: Row, racks: dict[int, Item]) -> int:
    """Racks that an earlier plan put on added positions use those up, or the row would grow with each import."""
    own = [number for number, rack in racks.items() if rack.name != f"{row.hall}-{row.name}-{number:02d}"]
    return max(own or racks)


class Positions:
    """`offered` names the racks and devices that became free cabinets, each by its external id or else its name."""

    def __init__(self, scope: Scope, places: Places, power: PowerTree, ports: Ports, racks: Racks) -> None:
        self._builder, self._scope, self._places = scope.builder, scope, places
        self._power, self._ports, self._racks = power, ports, racks
        self.of: dict[Item, Record] = {}
        self.free: list[Record] = []
        self.offered: list[str] = []

    def add_racks(self, cabinets: Cabinets, free: Collection[Item]) -> None:
        for row, racks in self._places.items():
            panels = self._panels_of(racks)
            for number, rack in racks.items():
                feeds = self._power.feeds_of.get(rack, [])
                # Its power comes from somewhere. Leaving it off the tree would show room that is not there.
                nodes = sorted(feed.node for feed in feeds) or ([] if rack in free else panels)
                place = {"hall": row.hall, "row": row.name, "first": number}
                span = self.of[rack] = self._builder.add(
                    "positions", rack, **place, feeds=nodes, **self._place_of(rack)
                )
                if nodes and not feeds:
                    assume(span, "feeds", "it has no feed, so it loads the panels of its row")
                self._limit(rack, span)
                if rack in free:
                    self._offer(rack, span)
                    cabinets.describe(rack, span)
                else:
                    self._racks.add(rack, row.hall, row.name, number)
        if self._power.feeds_of:
            unfed = [rack.name for rack in self.of if rack not in self._power.feeds_of]
            sentence = "These racks have no feed. They take nothing new, and load the panels of their row if it has any"
            self._builder.warn(sentence, unfed)

    def _limit(self, rack: Item, span: Record) -> None:
        feeds, rated = self._power.feeds_of.get(rack), custom.watts(rack, "limit")
        cooled = rack.number("cooling_capacity", "kW") or self._racks.types.cooling_kw(rack)
        limits = [usable_kw(feeds) if feeds else None, None if rated is None else rated / 1000, cooled]
        if known := [limit for limit in limits if limit is not None]:
            span["max_kw"] = min(known)

    def _offer(self, rack: Item, span: Record) -> None:
        name = self._racks.name_of(rack, span["hall"])
        span["cabinet"] = name[:MAX_NAME_LENGTH]
        if not self._scope.export.is_nautobot:
            span |= {marks.EMPTY_RACK: rack.name} | ({marks.EMPTY_RACK_ID: rack.id} if rack.id else {})
        self.free.append(span)
        self.offered.append(rack.external_id or name)
        for device in self._scope.contents[rack]:
            self.offered.append(device.external_id or self._racks.device_name(device, name))
            why, rows = "They draw nothing, and their cabinets are offered as free.", 1 + self._ports.rows[device]
            self._builder.leave_out("PDUs and patching in", why, name, rows=rows, hall=span["hall"])

    def add_floor(self, halls: Collection[str]) -> None:
        has_feeds = bool(self._power.feeds_of)
        ends = {row: _end_of(row, racks) for row, racks in self._places.items()}
        own = [span for span in self.of.values() if span["first"] <= ends[Row(span["hall"], span["row"])]]
        unfed = []
        for span in free_floor.add_floor(self._builder, {"positions": own}, halls, [] if has_feeds else self.free):
            racks = self._places[row := Row(span["hall"], span["row"])]
            if span["first"] in racks:
                continue
            if has_feeds:
                if not (panels := self._panels_of(racks)):
                    unfed.append(f"{row.hall} {row.name}")
                    continue
                span["feeds"] = panels
                assume(span, "feeds", "fed from the panels of its row")
            self.free.append(self._builder.add("positions", **span, **self._place_of(racks[ends[row]])))
        self._builder.warn("No floor is added to these rows, as no panel is known to feed them", unfed)

    def _panels_of(self, racks: dict[int, Item]) -> list[str]:
        """The panels that most of a row's racks hang on."""
        fed = (self._power.feeds_of[rack] for rack in racks.values() if rack in self._power.feeds_of)
        counts = Counter(tuple(sorted({feed.panel for feed in feeds})) for feeds in fed)
        return list(max(counts, key=counts.__getitem__, default=()))

    def _place_of(self, rack: Item) -> Record:
        """Where in NetBox a plan for this position goes."""
        if self._scope.export.is_nautobot:
            return {}
        path = self._scope.path_to(rack.ref("location"))
        return {marks.LOCATION: path[-1].name, marks.LOCATION_ID: path[-1].id} if path else {marks.NO_LOCATION: True}
