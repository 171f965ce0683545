"""What a planner can do to an edited plan. Each gives a step, and the check says what that breaks."""

from dataclasses import dataclass, replace

from inventory.sitefile.fields import Record
from optimizer.cluster.support import CLUSTER_RACKS
from optimizer.site.problem import NewRack, Place
from optimizer.site.words import counted
from planner.decisions.drafts.edited_plan import EditedPlan, step


class Impossible(Exception):
    """Not even a draft can hold this edit. The message says why."""


@dataclass(frozen=True)
class Edit:
    """`action` is a key of ACTIONS. `contents` is `build:NAME` or `support:NAME`."""

    action: str
    place: Place
    target: Place | None = None
    contents: str = ""
    servers: int | None = None


def step_for(edited: EditedPlan, edit: Edit) -> Record:
    return ACTIONS[edit.action](edited, edit)


def described(rack: NewRack) -> str:
    return f"{rack.build} rack with {counted(rack.servers, 'server')}" if rack.build else f"{rack.support} rack"


def why_unpinnable(rack: NewRack) -> str:
    if rack.support in CLUSTER_RACKS:
        return "The racks of the fabric and the storage are placed anew with the GPUs, so they cannot be pinned."
    return f"It belongs to order {rack.order}, which is placed whole, so it cannot be pinned." if rack.order else ""


def _move(edited: EditedPlan, edit: Edit) -> Record:
    source, target = edit.place, _vacant(edited, edit.target)
    if existing := edited.existing_rack_at(source):
        return step(f"Move {existing.name} from {source} to {target}", moves={existing.name: target})
    rack = _new_rack(edited, source)
    racks = {source: None, target: replace(rack, place=target)}
    pin = [target] if source in edited.pins else []
    return step(f"Move the {described(rack)} from {source} to {target}", racks=racks, unpin=[source], pin=pin)


def _add(edited: EditedPlan, edit: Edit) -> Record:
    place, scenario = _vacant(edited, edit.place), edited.problem.scenario
    kind, _, name = edit.contents.partition(":")
    if kind == "build" and name in scenario.builds:
        rack = NewRack(place, name, _servers(edit), gpu_cap_watts=edited.base.caps.get(name))
    elif kind == "support" and name in scenario.support:
        rack = NewRack(place, support=name)
    else:
        raise Impossible("Choose one of the scenario's builds or support racks.")
    return step(f"Add a {described(rack)} at {place}", racks={place: rack})


def _remove(edited: EditedPlan, edit: Edit) -> Record:
    rack = _new_rack(edited, edit.place)
    return step(f"Remove the {described(rack)} at {edit.place}", racks={edit.place: None}, unpin=[edit.place])


def _refill(edited: EditedPlan, edit: Edit) -> Record:
    rack, servers = _new_rack(edited, edit.place), _servers(edit)
    if not rack.build:
        raise Impossible("A support rack holds no servers.")
    if servers == rack.servers:
        raise Impossible(f"The rack at {edit.place} already holds {counted(servers, 'server')}.")
    sentence = f"Change the rack at {edit.place} from {rack.servers} to {counted(servers, 'server')}"
    return step(sentence, racks={edit.place: replace(rack, servers=servers)})


def _pin(edited: EditedPlan, edit: Edit) -> Record:
    if reason := why_unpinnable(_new_rack(edited, edit.place)):
        raise Impossible(reason)
    return step(f"Pin the rack at {edit.place}", pin=[edit.place])


def _pin_many(edited: EditedPlan, edit: Edit) -> Record:
    hall, row = edit.place.hall, edit.place.row if edit.action == "pin_row" else None
    racks = [rack for rack in edited.new_racks_in(hall) if row in (None, rack.place.row)]
    places = [rack.place for rack in racks if rack.place not in edited.pins and not why_unpinnable(rack)]
    where = f"row {row} of hall {hall}" if row else f"hall {hall}"
    if not places:
        raise Impossible(f"No rack is left to pin in {where}.")
    return step(f"Pin {counted(len(places), 'rack')} in {where}", pin=places)


def _unpin(edited: EditedPlan, edit: Edit) -> Record:
    if edit.place not in edited.pins:
        raise Impossible(f"No rack is pinned at {edit.place}.")
    return step(f"Unpin the rack at {edit.place}", unpin=[edit.place])


def _unpin_all(edited: EditedPlan, edit: Edit) -> Record:
    if not edited.pins:
        raise Impossible("No rack is pinned.")
    return step(f"Unpin {counted(len(edited.pins), 'rack')}", unpin=sorted(edited.pins))


def _vacant(edited: EditedPlan, place: Place | None) -> Place:
    if place is None:
        raise Impossible("Give the row and the position to move it to.")
    if place not in edited.problem.positions:
        raise Impossible(f"The site has no position {place}.")
    if edited.new_rack_at(place) or edited.existing_rack_at(place):
        raise Impossible(f"A rack already stands at {place}. Move or remove that one first.")
    return place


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
    "add": _add,
    "remove": _remove,
    "refill": _refill,
    "pin": _pin,
    "pin_row": _pin_many,
    "pin_hall": _pin_many,
    "unpin": _unpin,
    "unpin_all": _unpin_all,
}
