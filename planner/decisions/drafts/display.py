"""What the editor shows of an edited plan: one hall's floor, and the position that is picked."""

from typing import Any

from inventory.sitefile.fields import Document
from optimizer.site.amounts import as_float
from optimizer.site.problem import Place, Plan
from planner.decisions.drafts.edited_plan import EditedPlan
from planner.decisions.drafts.edits import described, why_unpinnable
from planner.results import floor_plan
from planner.runs import parts
from planner.runs.models import Run


def hall_floor(run: Run, edited: EditedPlan, hall: str, refused_at: Place | None = None) -> Document:
    problem = edited.problem
    moves = tuple(move for move in edited.moves if hall in (move.place.hall, problem.racks[move.rack].place.hall))
    plan = edited.records(Plan(tuple(edited.new_racks_in(hall)), moves))
    for move in plan["moves"]:
        rack = problem.racks[move["rack"]]
        move |= {"power_kw": as_float(rack.load.power), "gpus": rack.gpus}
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
        return panel | {
            "rack": rack,
            "title": described(rack),
            "fill": scenario.fill_of(rack),
            "gpus": scenario.gpus_of(rack),
            "power_kw": as_float(scenario.load_of(rack).power),
            "pinned": place in edited.pins,
            "unpinnable": why_unpinnable(rack),
        }
    if existing := edited.existing_rack_at(place):
        home = existing.place if existing.place != place else None
        return panel | {"existing": existing, "power_kw": as_float(existing.load.power), "home": home}
    fills = [build.fill(edited.base.caps.get(name)) or build.fills[0] for name, build in scenario.builds.items()]
    return panel | {
        "fills": fills,
        "support": list(scenario.support),
        "blocked": problem.positions[place].blocked,
        "reservation": problem.reserved_places.get(place),
    }
