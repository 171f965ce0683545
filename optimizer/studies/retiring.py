"""Whose retirement buys the most GPUs. Each gain is a checked plan of the site without those racks."""

from typing import Any

from optimizer.checking.check import find_faults
from optimizer.placing.ledger import Ledger
from optimizer.placing.occupancy import Occupancy
from optimizer.report.figures import move_records, rack_records
from optimizer.search.clock import Clock
from optimizer.site import words
from optimizer.site.amounts import as_float
from optimizer.site.coincidence import without_racks
from optimizer.site.hardware import Record
from optimizer.site.problem import ExistingRack, Plan, Problem
from optimizer.site.reading import read_problem
from optimizer.studies.changes import Change, against_base
from optimizer.studies.study import Study

MOST_TRIED = 12
MOST_SHOWN = 5
TOGETHER = 4  # racks, for where no single one frees enough
LEAST_SECONDS = 1


def advise(study: Study, document: Record, problem: Problem, plan: Plan, bound: int | None) -> dict[str, Any]:
    """`bound` is the plan's, if it is one on the most GPUs."""
    study.phase = "Improving the plan as it is"
    if bound != _gpus(problem, plan):
        outcome = study.replan(problem, plan, study.clock.share(0.2))
        if not outcome.shortfalls and outcome.occupancy.total_gpus > _gpus(problem, plan):
            plan = outcome.plan
    study.gpus = base = _gpus(problem, plan)
    ranked = _most_promising(problem, plan)
    # Racks that are alike and hang on the same limits buy the same.
    unlike = list({(rack.hookup, rack.load, rack.width): None for rack in ranked})
    singles = [[next(r for r in ranked if (r.hookup, r.load, r.width) == kind)] for kind in unlike[:MOST_TRIED]]
    trials = singles[:1] + [ranked[:TOGETHER]] * (len(ranked) > 1) + singles[1:]
    found, tried = [], 0
    for racks in trials:
        if study.clock.over:
            break
        study.phase, tried = f"Planning without a rack: {tried + 1} of {len(trials)}", tried + 1
        clock = study.clock.within(max(LEAST_SECONDS, study.clock.left / (len(trials) - tried + 1)))
        if option := _without(study, document, problem, plan, racks, clock):
            found.append(against_base(option, bound))
    found.sort(key=lambda option: (-option["net_gain"], len(option["changes"])))
    alone = [option for option in found if len(option["changes"]) == 1]
    shown = [option for option in found[:1] if option not in alone] + alone[:MOST_SHOWN]
    complete = tried == len(trials) and len(unlike) <= MOST_TRIED
    sentence = _sentence(shown, len(ranked), complete=complete, is_metered="coincidence" in document)
    return {"base_gpus": base, "base": {"gpus": base, "bound": bound}, "upgrades": shown, "sentence": sentence}


def _gpus(problem: Problem, plan: Plan) -> int:
    return sum(map(problem.scenario.gpus_of, plan.racks))


def _most_promising(problem: Problem, plan: Plan) -> list[ExistingRack]:
    """By the servers that a rack's load would make way for on the limits that are full, less its own GPUs."""
    ledger = Ledger(problem)
    room, moved = Occupancy.of(ledger, plan).room, {move.rack for move in plan.moves}
    fill = min(problem.scenario.fills, key=lambda fill: fill.server.power / fill.gpus)

    def promise(rack: ExistingRack) -> tuple[float, int]:
        frees, takes = ledger.needs(rack.hookup, rack.load), ledger.needs(rack.hookup, fill.server)
        full = (limit for limit, need in takes.items() if room[limit] < need * fill.min_servers)
        servers = min(((room[limit] + frees.get(limit, 0)) / takes[limit] for limit in full), default=fill.max_servers)
        return servers * fill.gpus - rack.gpus, rack.load.power

    return sorted((rack for rack in problem.racks.values() if rack.name not in moved), key=promise, reverse=True)


def _without(
    study: Study, document: Record, problem: Problem, plan: Plan, racks: list[ExistingRack], clock: Clock
) -> dict[str, Any] | None:
    names = [rack.name for rack in racks]
    lesser = read_problem(without_racks(document, problem, names))
    outcome = study.replan(lesser, plan, clock)
    gpus, lost = _gpus(lesser, outcome.plan), sum(rack.gpus for rack in racks)
    if outcome.shortfalls or gpus - lost <= study.gpus or find_faults(lesser, outcome.plan):
        return None
    changes = [
        Change("racks", rack.name, None, "power_kw", as_float(rack.load.power), 0, "kW", words.named("rack", rack.name))
        for rack in racks
    ]
    freed = words.number(sum(rack.load.power for rack in racks))
    title = (
        f"Retire {words.named('rack', names[0]) if len(names) == 1 else 'racks ' + words.listed(names)} ({freed} kW)"
    )
    cost = f", in place of {lost:,} that go" if lost else ""
    layout = {"racks": rack_records(lesser, outcome.plan), "moves": move_records(lesser, outcome.plan)}
    return {
        "sentence": f"{title}: {gpus - study.gpus:,} more new GPUs{cost}.",
        "gain": gpus - study.gpus,
        "net_gain": gpus - study.gpus - lost,
        "gpus": gpus,
        "base_gpus": study.gpus,
        "changes": [change._asdict() for change in changes],
        "plan": {"format": 1, "site": problem.name, "status": "feasible", "gpus": gpus, "bound": None, **layout},
    }


def _sentence(shown: list[dict[str, Any]], racks: int, *, complete: bool, is_metered: bool) -> str:
    if not racks:
        return "The site has no rack to retire."
    scope = "" if complete else " Only the racks that free most on the full limits were tried."
    if not shown:
        return f"No retirement was found that buys more GPUs than it takes out.{scope}"
    floor = " A metered rack is taken to free only its lowest demand, so trying one may gain more." * is_metered
    return f"The best retirement found buys {shown[0]['gain']:,} GPUs. The gains do not add up.{scope}{floor}"
