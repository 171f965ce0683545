"""Racks that need neighbours: lineups, wide racks and orders that stand side by side.

A row is cut into segments, each a run of neighbouring positions of one group. Inside a segment it makes no difference
where a strip stands, so such strips are counted. One that crosses into the next segment has a place of its own.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from optimizer.placing.groups import Group
from optimizer.site.fit import misfit, over_limit
from optimizer.site.problem import ExistingRack, Hookup, NewRack, Place, Problem, Slot


class Pattern(NamedTuple):
    """Racks in the order in which they stand, or one wide rack that moves."""

    slots: tuple[Slot | ExistingRack, ...]
    lineup: str | None = None
    order: str | None = None

    @property
    def width(self) -> int:
        return sum(slot.width for slot in self.slots)

    @property
    def new(self) -> list[Slot]:
        return [slot for slot in self.slots if isinstance(slot, Slot)]

    @property
    def gpus(self) -> int:
        return sum(slot.gpus for slot in self.new)


@dataclass(eq=False)
class Segment:
    """`space` indexes its room for strips. A movable rack's position is a segment with no room until it leaves."""

    space: int
    group: Group
    places: list[Place] = field(default_factory=list)
    seam: int | None = None  # the space, with room for one strip, between it and the next segment


class Part(NamedTuple):
    """So many like racks of a strip, which hook up in one group."""

    group: Group
    hookup: Hookup
    slot: Slot | ExistingRack
    racks: int


@dataclass(eq=False)
class Strip:
    pattern: Pattern
    start: Place
    inside: Segment | None  # if it may stand anywhere in one segment
    parts: list[Part]
    positions: Counter[Group]
    spaces: Counter[int]

    @property
    def group(self) -> Group:
        return self.parts[0].group

    def racks_from(self, place: Place, lineup_size: int, numbers: Iterator[int]) -> Iterator[NewRack]:
        number = 0
        for index, slot in enumerate(self.pattern.new):
            if self.pattern.lineup and index % lineup_size == 0:
                number = next(numbers)
            yield slot.at(place, self.pattern.order, self.pattern.lineup, number)
            place = place._replace(number=place.number + slot.width)


class Strips:
    def __init__(self, problem: Problem, group_at: Mapping[Place, Group]) -> None:
        self.problem, self.patterns = problem, list(_patterns(problem))
        self.room: list[int] = []  # of each space
        self.segments: list[Segment] = []
        self.segment_at: dict[Place, Segment] = {}
        # A moved rack needs a position that is empty today, which strips take too.
        self.empty_today: dict[Group, int] = {}
        self._known: dict[tuple[Pattern, Place], Strip | None] = {}
        self._fits: dict[tuple[Group, Slot | ExistingRack, bool], bool] = {}
        scenario = problem.scenario
        moving = [rack for rack in problem.racks.values() if rack.movable and scenario.max_moves]
        wide_moves = any(rack.width > 1 for rack in moving)
        if self.patterns or wide_moves or scenario.widest > 1 or scenario.lineups:
            # A wide rack that moves is given its very place, so nothing may slide along a segment then.
            self._cut(group_at, singly=wide_moves)
            if moving:
                self.empty_today = {group: self._space(len(group.empty)) for group in dict.fromkeys(group_at.values())}

    def _space(self, room: int) -> int:
        self.room.append(room)
        return len(self.room) - 1

    def _cut(self, group_at: Mapping[Place, Group], *, singly: bool) -> None:
        for place, group in group_at.items():
            before, held = self.segment_at.get(place._replace(number=place.number - 1)), place in group.movers
            if before and before.group is group and not (singly or held or before.places[0] in group.movers):
                segment = before
            else:
                self.segments.append(segment := Segment(self._space(0), group))
                if before:
                    before.seam = self._space(1)
            segment.places.append(place)
            self.room[segment.space] += not held
            self.segment_at[place] = segment

    @cached_property
    def offered(self) -> list[Strip]:
        """Every way to stand of each pattern that the scenario may place."""
        return [strip for pattern in self.patterns for strip in self.of(pattern)]

    def of(self, pattern: Pattern) -> Iterator[Strip]:
        """In floor order, and clear of pins."""
        width, turned = pattern.width, pattern._replace(slots=pattern.slots[::-1])
        for segment in self.segments:
            inner = len(segment.places) - width + 1
            ways = [(pattern, segment.places[0])] if inner > 0 else []
            if segment.seam is not None:
                ways += [
                    (way, place)
                    for place in segment.places[max(0, inner) :]
                    for way in dict.fromkeys((pattern, turned))
                ]
            for way, place in ways:
                if (strip := self.at(way, place)) and not any(group.pinned for group in strip.positions):
                    yield strip

    def at(self, pattern: Pattern, place: Place) -> Strip | None:
        """The strip that stands for this pattern on this place. None if it may not stand there."""
        segment = self.segment_at.get(place)
        if segment is None:
            return None
        inside = segment if place.number + pattern.width - 1 <= segment.places[-1].number else None
        if inside:
            turned = pattern._replace(slots=pattern.slots[::-1])
            pattern, place = (
                turned if turned in self.patterns and pattern not in self.patterns else pattern,
                segment.places[0],
            )
        if (pattern, place) not in self._known:
            self._known[pattern, place] = self._lay(pattern, place, inside)
        return self._known[pattern, place]

    def _lay(self, pattern: Pattern, start: Place, inside: Segment | None) -> Strip | None:
        hall, row, number = start
        if Place(hall, row, number + pattern.width - 1) not in self.segment_at:
            return None
        racks, taken = dict[tuple[Group, Slot | ExistingRack], int](), dict[Segment, int]()
        for slot in pattern.slots:
            for step in range(slot.width):
                segment = self.segment_at.get((hall, row, number))  # type: ignore[call-overload]
                if segment is None or not self._bears(segment.group, slot, first=not step):
                    return None
                if not step:
                    racks[segment.group, slot] = racks.get((segment.group, slot), 0) + 1
                taken[segment], number = taken.get(segment, 0) + 1, number + 1
        if pattern.lineup and len({group.hookup.pod for group, _ in racks}) > 1:
            return None
        positions, spaces = Counter[Group](), Counter[int]()
        for segment, count in taken.items():
            positions[segment.group] += count
            spaces[segment.space] += count
            if segment.places[0] not in segment.group.movers:
                if self.empty_today:
                    spaces[self.empty_today[segment.group]] += count
            elif not pattern.new:
                return None
        spaces.update(segment.seam for segment in list(taken)[:-1] if segment.seam is not None)
        parts = [Part(group, group.hookup.taking(slot.width), slot, count) for (group, slot), count in racks.items()]
        return Strip(pattern, start, inside, parts, positions, spaces)

    def _bears(self, group: Group, slot: Slot | ExistingRack, *, first: bool) -> bool:
        case = group, slot, first
        if case not in self._fits:
            position, needs = group.position, slot.needs
            fits = not (misfit(self.problem, position, needs) if first else over_limit(position, needs, first=False))
            if first and isinstance(slot, ExistingRack):
                fits &= not slot.gpus or position.hookup.pod == slot.hookup.pod
            elif first and isinstance(slot, Slot) and slot.fill:
                fits &= (
                    position.hookup.pod is not None and slot.fill.min_servers <= slot.servers <= slot.fill.max_servers
                )
            self._fits[case] = fits
        return self._fits[case]


def _patterns(problem: Problem) -> Iterator[Pattern]:
    scenario = problem.scenario
    for order in scenario.orders:
        if not order.is_loose:
            yield Pattern(order.slots * (order.copies if order.adjacent else 1), order.lineup, order.name)
    yield from (Pattern((Slot(support=rule),)) for rule in scenario.support.values() if rule.width > 1 and rule.is_rule)
    if scenario.objective == "orders":
        return
    yield from (Pattern(slots, name) for name, slots in scenario.lineups.items())
    for fill in scenario.fills:
        if fill.width > 1 and not scenario.builds[fill.build].in_lineups:
            yield from (Pattern((Slot(fill, n),)) for n in range(fill.max_servers, fill.min_servers - 1, -1))
