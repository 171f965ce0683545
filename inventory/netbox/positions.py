"""The positions of each row: where a rack stands, where an empty rack waits, and where the planner adds room."""

from collections import Counter

from inventory.netbox import marks
from inventory.netbox.draft import Draft
from inventory.netbox.floor import Floor, Row
from inventory.netbox.items import Item
from inventory.netbox.power import PowerTree, usable_kw
from inventory.netbox.racks import Racks
from inventory.netbox.scope import Scope
from inventory.sitefile.fields import Record

ALL_EMPTY, AVAILABLE, NONE = "all empty racks", "empty racks with the status Available", "no racks"
FREE_STATUSES = {ALL_EMPTY: {"available", "active", "planned", ""}, AVAILABLE: {"available"}, NONE: set()}
ADDED_WHEN_FULL, ADDED_KW, MOST_ADDED = 4, 40, 1000


def _end_of(row: Row, racks: dict[int, Item]) -> int:
    """Racks that an earlier plan put on added positions use those up, or the row would grow with each import."""
    own = [number for number, rack in racks.items() if rack.name != f"{row.hall}-{row.name}-{number:02d}"]
    return max(own or racks)


class Positions:
    def __init__(self, draft: Draft, scope: Scope, floor: Floor, power: PowerTree) -> None:
        self._draft, self._scope, self._floor, self._power = draft, scope, floor, power
        self._racks = Racks(draft, scope)
        self.free: list[Record] = []

    def add_all(self) -> None:
        free = self._free_racks()
        help = "Empty floor at the end of each row, fed from the panels that feed the row. NetBox has no floor plan."
        default = 0 if free else ADDED_WHEN_FULL
        added = int(
            self._draft.ask_number(
                "added_positions", "Positions to add to each row", "", default, help, most=MOST_ADDED
            )
        )
        help = "What the feeds of one added position will carry."
        added_kw = (
            self._draft.ask_number("added_kw", "Power of an added position", "kW", ADDED_KW, help) if added else 0
        )
        for row, racks in self._floor.items():
            panels = self._panels_of(racks)
            for number, rack in racks.items():
                self._add_rack(row, number, rack, panels, is_free=rack in free)
            if panels or not self._power.feeds_of:
                last = _end_of(row, racks)
                for number in range(last + 1, last + 1 + added):
                    if number not in racks:
                        self.free.append(self._add(row, number, racks[last], feeds=panels, max_kw=added_kw))
        self._racks.finish()
        if self._power.feeds_of:
            unfed = [rack.name for rack in self._scope.racks.items if rack not in self._power.feeds_of]
            sentence = "These racks have no feed. They take nothing new, and load the panels of their row if it has any"
            self._draft.note(sentence, unfed)

    def _free_racks(self) -> set[Item]:
        empty = [rack for rack in self._scope.racks.items if self._racks.is_empty(rack)]
        if not empty:
            return set()
        help = f"A plan may fill such a rack, on the feeds that it has. Empty racks in all: {len(empty):,}."
        answer = self._draft.ask_choice("free_racks", "Free for new servers", FREE_STATUSES, ALL_EMPTY, help)
        return {rack for rack in empty if rack.word("status") in FREE_STATUSES[answer]}

    def _panels_of(self, racks: dict[int, Item]) -> list[str]:
        """The panels that most of a row's racks hang on."""
        fed = (self._power.feeds_of[rack] for rack in racks.values() if rack in self._power.feeds_of)
        counts = Counter(tuple(sorted({feed.panel for feed in feeds})) for feeds in fed)
        return list(max(counts, key=counts.__getitem__, default=()))

    def _add_rack(self, row: Row, number: int, rack: Item, panels: list[str], *, is_free: bool) -> None:
        feeds = self._power.feeds_of.get(rack, [])
        hookup: Record = {"feeds": sorted(feed.node for feed in feeds), "max_kw": usable_kw(feeds) if feeds else None}
        if is_free:
            known_as = {marks.EMPTY_RACK: rack.name, marks.EMPTY_RACK_ID: rack.id}
            self.free.append(self._add(row, number, rack, **hookup, **known_as))
        else:
            # Its power comes from somewhere. Leaving it off the tree would show room that is not there.
            self._add(row, number, rack, **(hookup if feeds else {"feeds": panels}))
            self._racks.add(rack, row, number)

    def _add(self, row: Row, number: int, beside: Item, **fields: object) -> Record:
        path = self._scope.path_to(beside.ref("location"))
        where = {marks.LOCATION: path[-1].name, marks.LOCATION_ID: path[-1].id} if path else {marks.NO_LOCATION: True}
        return self._draft.add("positions", beside, hall=row.hall, row=row.name, first=number, **fields, **where)
