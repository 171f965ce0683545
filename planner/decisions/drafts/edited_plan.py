"""A plan with some steps of hand editing applied. A step records what it changed, so replaying it cannot fail."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from inventory.sitefile.fields import Document, Record
from optimizer.report.figures import move_records, purchase_records, rack_records
from optimizer.site.problem import ExistingRack, Move, NewRack, Place, Plan
from planner.decisions.drafts.base_plan import BasePlan


def step(
    sentence: str,
    *,
    racks: Mapping[Place, NewRack | None] | None = None,
    moves: Mapping[str, Place] | None = None,
    pin: Iterable[Place] = (),
    unpin: Iterable[Place] = (),
) -> Record:
    contents = [[place, rack and vars(rack) | {"place": place}] for place, rack in (racks or {}).items()]
    return {"sentence": sentence, "racks": contents, "moves": dict(moves or {}), "pin": [*pin], "unpin": [*unpin]}


class EditedPlan:
    def __init__(self, base: BasePlan, steps: Iterable[Record] = ()) -> None:
        self.base, self.problem = base, base.problem
        self.changes: dict[Place, NewRack | None] = {}
        self.destinations = {move.rack: move.place for move in base.recheck.plan.moves}
        self.pins = set(base.pins)
        for each in steps:
            self.apply(each)

    def apply(self, step: Record) -> None:
        for place, rack in step["racks"]:
            self.changes[Place(*place)] = NewRack(**rack | {"place": Place(*place)}) if rack else None
        for name, place in step["moves"].items():
            self.destinations[name] = Place(*place)
            if self.destinations[name] == self.problem.racks[name].place:
                del self.destinations[name]
        self.pins -= {Place(*place) for place in step["unpin"]}
        self.pins |= {Place(*place) for place in step["pin"]}

    @property
    def moves(self) -> tuple[Move, ...]:
        return tuple(Move(name, place) for name, place in self.destinations.items())

    @property
    def gpus(self) -> int:
        def total(racks: Iterable[NewRack | None]) -> int:
            return sum(map(self.problem.scenario.gpus_of, filter(None, racks)))

        return self.base.gpus + total(self.changes.values()) - total(map(self.base.recheck.racks.get, self.changes))

    def _starting_at(self, place: Place) -> NewRack | None:
        return self.changes.get(place, self.base.recheck.racks.get(place))

    def width_of(self, rack: NewRack) -> int:
        return self.problem.scenario.slot_of(rack).width

    def new_rack_at(self, place: Place) -> NewRack | None:
        """A wide rack is found at each of its positions."""
        for back in range(self.problem.scenario.widest):
            rack = self._starting_at(place._replace(number=place.number - back))
            if rack and back < self.width_of(rack):
                return rack
        return None

    def existing_rack_at(self, place: Place) -> ExistingRack | None:
        for name, destination in self.destinations.items():
            if place in destination.onward(self.problem.racks[name].width):
                return self.problem.racks[name]
        rack = self.problem.rack_at.get(place)
        return rack if rack and rack.name not in self.destinations else None

    def place_of(self, rack: ExistingRack) -> Place:
        return self.destinations.get(rack.name, rack.place)

    def whole(self, rack: NewRack) -> list[NewRack]:
        """What is edited as one with the rack, by number: its lineup, or itself."""
        if rack.lineup is None:
            return [rack]
        same = (each for each in self.new_racks_in(rack.place.hall) if _copy_of(each) == _copy_of(rack))
        return sorted(same, key=lambda each: each.place)

    def free_lineup_number(self, lineup: str) -> int:
        racks = filter(None, (*self.base.recheck.plan.racks, *self.changes.values()))
        return 1 + max((rack.lineup_number or 0 for rack in racks if rack.lineup == lineup), default=0)

    def new_racks_in(self, hall: str) -> list[NewRack]:
        places = (place for place in {**self.base.recheck.racks, **self.changes} if place.hall == hall)
        return list(filter(None, map(self._starting_at, places)))

    def faults(self) -> list[str]:
        return self.base.faults(self.changes, self.moves)

    def records(self, plan: Plan | None = None) -> Document:
        """`racks`, `moves` and `upgrades` as a plan document has them: of the whole plan, or of a part of it."""
        plan = plan or self.base.recheck.changed_plan(self.changes, self.moves)
        records = zip(plan.racks, rack_records(self.problem, plan), strict=True)
        racks = [record | {"pinned": True} if rack.place in self.pins else record for rack, record in records]
        return {
            "racks": racks,
            "moves": move_records(self.problem, plan),
            "upgrades": purchase_records(self.problem, plan),
        }

    def document(self) -> Document:
        """The run's planning document with the edited plan's pins in place of its own."""
        pinned = list(filter(None, map(self._starting_at, sorted(self.pins, key=self.problem.floor_order.__getitem__))))
        scenario = {key: value for key, value in self.base.document["scenario"].items() if key != "pins"}
        if pinned:
            scenario["pins"] = list(self._pins(pinned))
        # A pin has no power cap of its own, so a cap that the optimizer chose becomes its build's.
        caps = {rack.build: rack.gpu_cap_watts for rack in pinned if rack.gpu_cap_watts}
        scenario["builds"] = _capped(scenario["builds"], caps)
        if bare := scenario.get("fabric", {}).get("bare"):
            scenario["fabric"] = scenario["fabric"] | {"bare": bare | {"builds": _capped(bare["builds"], caps)}}
        return self.base.document | {"scenario": scenario}

    def _pins(self, pinned: list[NewRack]) -> Iterator[Record]:
        """A lineup is one pin, at its first position."""
        scenario = self.problem.scenario
        for _, group in groupby(pinned, key=lambda rack: _copy_of(rack) if rack.lineup else rack.place):
            racks = list(group)
            first = racks[0]
            contents: Record = {"build": first.build, "servers": first.servers}
            if first.lineup:
                turned = tuple(map(scenario.slot_of, racks)) != scenario.lineups[first.lineup]
                contents = {"lineup": first.lineup} | ({"reversed": True} if turned else {})
            elif first.support:
                contents = {"support": first.support}
            yield first.place._asdict() | contents


def _copy_of(rack: NewRack) -> tuple[str | None, int | None]:
    return rack.lineup, rack.lineup_number


def _capped(builds: list[Record], caps: Mapping[str | None, float]) -> list[Record]:
    return [build | {"gpu_cap_watts": caps[build["name"]]} if build["name"] in caps else build for build in builds]
