"""What a planner can do to an edited plan. Each gives a step, and the check says what that breaks."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from inventory.sitefile.catalogue import display_name
from inventory.sitefile.fields import Record
from optimizer.cluster.support import CLUSTER_RACKS
from optimizer.site.problem import ExistingRack, NewRack, Place
from optimizer.site.words import counted
from planner.decisions.drafts.edited_plan import EditedPlan, step


class Impossible(Exception):
    """Not even a draft can hold this edit. The message says why."""


@dataclass(frozen=True)
class Edit:
    """`action` is a key of ACTIONS. `contents` is `build:NAME`, `support:NAME` or `lineup:NAME`."""

    action: str
    place: Place
    target: Place | None = None
    contents: str = ""
    servers: int | None = None
    period: str = ""


def step_for(edited: EditedPlan, edit: Edit) -> Record:
    return ACTIONS[edit.action](edited, edit)


def described(rack: NewRack) -> str:
    return (
        f"{display_name(rack.build)} rack with {counted(rack.servers, 'server')}"
        if rack.build
        else f"{rack.support} rack"
    )


def why_unpinnable(rack: NewRack) -> str:
    if rack.support in CLUSTER_RACKS and not rack.lineup:
        return "The racks of the fabric and the storage are placed anew with the GPUs, so they cannot be pinned."
    return f"It belongs to order {rack.order}, which is placed whole, so it cannot be pinned." if rack.order else ""


def _named(rack: NewRack) -> str:
    return f"lineup {rack.lineup} #{rack.lineup_number}" if rack.lineup else f"the {described(rack)}"


def _move(edited: EditedPlan, edit: Edit) -> Record:
    """The picked rack goes to the target, and the rest of its lineup keep their places beside it."""
    if (target := edit.target) is None:
        raise Impossible("Give the row and the position to move it to.")
    if existing := edited.existing_rack_at(edit.place):
        source = edited.place_of(existing)
        _require_room(edited, target, existing.width, leaving=[existing] * (target != source))
        return step(f"Move {existing.name} from {source} to {target}", moves={existing.name: target})
    rack = _new_rack(edited, edit.place)
    racks = edited.whole(rack)
    start = target._replace(number=target.number - (rack.place.number - racks[0].place.number))
    _require_room(edited, start, sum(map(edited.width_of, racks)), leaving=racks * (target != rack.place))
    sentence = f"Move {_named(rack)} from {racks[0].place} to {start}"
    return _replacing(edited, sentence, racks, _in_a_row(edited, racks, start))


def _turn(edited: EditedPlan, edit: Edit) -> Record:
    racks = edited.whole(_new_rack(edited, edit.place))
    if not can_turn(edited, racks):
        raise Impossible("Only a lineup that differs from end to end can be turned round.")
    sentence = f"Turn {_named(racks[0])} at {racks[0].place} round"
    return _replacing(edited, sentence, racks, _in_a_row(edited, reversed(racks), racks[0].place))


def can_turn(edited: EditedPlan, racks: list[NewRack]) -> bool:
    slots = list(map(edited.problem.scenario.slot_of, racks))
    return slots != slots[::-1]


def _in_a_row(edited: EditedPlan, racks: Iterable[NewRack], place: Place) -> dict[Place, NewRack]:
    placed = {}
    for rack in racks:
        placed[place] = replace(rack, place=place)
        place = place._replace(number=place.number + edited.width_of(rack))
    return placed


def _replacing(edited: EditedPlan, sentence: str, old: list[NewRack], new: dict[Place, NewRack]) -> Record:
    """A pin goes with its rack."""
    places = [rack.place for rack in old]
    return step(
        sentence, racks={**dict.fromkeys(places), **new}, unpin=places, pin=new if places[0] in edited.pins else ()
    )


def _add(edited: EditedPlan, edit: Edit) -> Record:
    place, problem, scenario = edit.place, edited.problem, edited.problem.scenario
    kind, _, name = edit.contents.partition(":")
    if kind == "build" and name in scenario.builds:
        racks = [NewRack(place, name, _servers(edit), gpu_cap_watts=edited.base.caps.get(name))]
    elif kind == "support" and name in scenario.support:
        racks = [NewRack(place, support=name)]
    elif kind == "lineup" and name in scenario.lineups:
        number = edited.free_lineup_number(name)
        racks = [slot.at(place, None, name, number) for slot in scenario.lineups[name]]
    else:
        raise Impossible("Choose one of the scenario's builds, lineups or support racks.")
    period = edit.period or problem.period.name
    if period not in [then.period.name for then in problem.each_period]:
        raise Impossible(f"The scenario has no period {period}.")
    _require_room(edited, place, sum(map(edited.width_of, racks)))
    what = _named(racks[0]) if racks[0].lineup else f"a {described(racks[0])}"
    placed = _in_a_row(edited, (replace(rack, period=period) for rack in racks), place)
    return step(f"Add {what} at {place}" + (f" in {period}" if period else ""), racks=placed)


def _remove(edited: EditedPlan, edit: Edit) -> Record:
    racks = edited.whole(_new_rack(edited, edit.place))
    return _replacing(edited, f"Remove {_named(racks[0])} at {racks[0].place}", racks, {})


def _refill(edited: EditedPlan, edit: Edit) -> Record:
    rack, servers = _new_rack(edited, edit.place), _servers(edit)
    if rack.lineup:
        raise Impossible(f"The racks of lineup {rack.lineup} are filled as the scenario says. Change it there.")
    if not rack.build:
        raise Impossible("A support rack holds no servers.")
    if servers == rack.servers:
        raise Impossible(f"The rack at {edit.place} already holds {counted(servers, 'server')}.")
    sentence = f"Change the rack at {edit.place} from {rack.servers} to {counted(servers, 'server')}"
    return step(sentence, racks={rack.place: replace(rack, servers=servers)})


def _pin(edited: EditedPlan, edit: Edit) -> Record:
    racks = edited.whole(_new_rack(edited, edit.place))
    if reason := why_unpinnable(racks[0]):
        raise Impossible(reason)
    return step(f"Pin {_in_brief(racks[0])}", pin=[rack.place for rack in racks])


def _in_brief(rack: NewRack) -> str:
    return f"{_named(rack) if rack.lineup else 'the rack'} at {rack.place}"


def _pin_many(edited: EditedPlan, edit: Edit) -> Record:
    hall, row = edit.place.hall, edit.place.row if edit.action == "pin_row" else None
    racks = [rack for rack in edited.new_racks_in(hall) if row in (None, rack.place.row)]
    places = [rack.place for rack in racks if rack.place not in edited.pins and not why_unpinnable(rack)]
    where = f"row {row} of hall {hall}" if row else f"hall {hall}"
    if not places:
        raise Impossible(f"No rack is left to pin in {where}.")
    return step(f"Pin {counted(len(places), 'rack')} in {where}", pin=places)


def _unpin(edited: EditedPlan, edit: Edit) -> Record:
    rack = edited.new_rack_at(edit.place)
    if rack is None or rack.place not in edited.pins:
        raise Impossible(f"No rack is pinned at {edit.place}.")
    racks = edited.whole(rack)
    return step(f"Unpin {_in_brief(racks[0])}", unpin=[each.place for each in racks])


def _unpin_all(edited: EditedPlan, edit: Edit) -> Record:
    if not edited.pins:
        raise Impossible("No rack is pinned.")
    return step(f"Unpin {counted(len(edited.pins), 'rack')}", unpin=sorted(edited.pins))


def _require_room(
    edited: EditedPlan, start: Place, width: int, leaving: Collection[NewRack | ExistingRack] = ()
) -> None:
    needs = f"It would take positions {start.number} to {start.number + width - 1}. " * (width > 1)
    for place in start.onward(width):
        if place not in edited.problem.positions:
            raise Impossible(f"{needs}The site has no position {place}.")
        if (rack := edited.new_rack_at(place) or edited.existing_rack_at(place)) and rack not in leaving:
            raise Impossible(f"{needs}A rack already stands at {place}. Move or remove that one first.")


def _new_rack(edited: EditedPlan, place: Place) -> NewRack:
    if rack := edited.new_rack_at(place):
        return rack
    raise Impossible(f"The plan has no new rack at {place}.")


def _servers(edit: Edit) -> int:
    if not edit.servers:
        raise Impossible("Give the number of servers, from 1 up.")
    return edit.servers


ACTIONS = {
    "move": _move,
    "turn": _turn,
    "add": _add,
    "remove": _remove,
    "refill": _refill,
    "pin": _pin,
    "pin_row": _pin_many,
    "pin_hall": _pin_many,
    "unpin": _unpin,
    "unpin_all": _unpin_all,
}
