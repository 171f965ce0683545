"""What the editor shows of an edited plan: one hall's floor, and the position that is picked."""

from typing import Any

from inventory.sitefile.fields import Document
from optimizer.site.amounts import as_float
from optimizer.site.problem import Place, Plan
from planner.decisions.drafts.edited_plan import EditedPlan
from planner.decisions.drafts.edits import can_turn, described, why_unpinnable
from planner.results import floor_plan
from planner.runs import parts
from planner.runs.models import Run


def hall_floor(run: Run, edited: EditedPlan, hall: str, refused_at: Place | None = None) -> Document:
    problem = edited.problem
    moves = tuple(move for move in edited.moves if hall in (move.place.hall, problem.racks[move.rack].place.hall))
    plan = edited.records(Plan(tuple(edited.new_racks_in(hall)), moves))
    for move in plan["moves"]:
        rack = problem.racks[move["rack"]]
        move |= {"power_kw": as_float(rack.load.power), "gpus": rack.gpus, "width_positions": rack.width}
    stored = parts.load(run, f"hall/{problem.halls.index(hall)}")
    # Why a position is empty was worked out for the run's plan, and no longer holds once that is edited.
    plan["empty"] = [] if edited.changes or edited.moves != edited.base.recheck.plan.moves else stored["plan"]["empty"]
    marks = {}
    if refused_at and refused_at.hall == hall and not edited.new_rack_at(refused_at):
        marks[refused_at.row, refused_at.number] = floor_plan.Paint(
            "fault", "Refused here", "The edit was refused", "!"
        )
    return floor_plan.draw(stored | {"plan": plan}, list(problem.scenario.builds), marks)


def position_panel(edited: EditedPlan, place: Place) -> dict[str, Any] | None:
    problem, scenario = edited.problem, edited.problem.scenario
    if place not in problem.positions:
        return None
    panel: dict[str, Any] = {"place": place, "address": str(place), "halls": problem.halls}
    if rack := edited.new_rack_at(place):
        racks = edited.whole(rack)
        return panel | {
            "rack": rack,
            "title": f"lineup {rack.lineup} #{rack.lineup_number}" if rack.lineup else described(rack),
            "fill": not rack.lineup and scenario.fill_of(rack),
            "first": racks[0].place.number,
            "last": racks[-1].place.number + edited.width_of(racks[-1]) - 1,
            "can_turn": can_turn(edited, racks),
            "gpus": sum(map(scenario.gpus_of, racks)),
            "power_kw": as_float(sum(scenario.load_of(each).power for each in racks)),
            "pinned": rack.place in edited.pins,
            "unpinnable": why_unpinnable(rack),
        }
    if existing := edited.existing_rack_at(place):
        home = existing.place if existing.name in edited.destinations else None
        return panel | {"existing": existing, "power_kw": as_float(existing.load.power), "home": home}
    loose = {name: build for name, build in scenario.builds.items() if not build.in_lineups}
    return panel | {
        "fills": [build.fill(edited.base.caps.get(name)) or build.fills[0] for name, build in loose.items()],
        "lineups": [(name, sum(slot.width for slot in slots)) for name, slots in scenario.lineups.items()],
        "support": list(scenario.support),
        "periods": [then.period.name for then in problem.each_period if then.has_periods],
        "blocked": problem.positions[place].blocked,
        "reservation": problem.reserved_places.get(place),
        "unavailable": problem.unavailable.get(place),
    }
