"""Plans a site so that the plan has room for the fabric that it needs itself, and the bound stays true.

The support rules ask for what a number of GPUs needs at the least, so the first search's bound holds for every plan.
Partly filled pods can need more. Then the rules are raised by what was missing, and the search goes on from its plan.
"""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from optimizer import jobs
from optimizer.checking.check import find_faults, gpus_within
from optimizer.cluster.housing import Centres, Housing
from optimizer.cluster.infiniband import FatTree
from optimizer.cluster.names import NameRacks
from optimizer.cluster.nearness import nearer_plan
from optimizer.cluster.network import CORE_RACK, Network, read_network
from optimizer.cluster.outcome import Outcome
from optimizer.cluster.report import cluster_faults
from optimizer.cluster.review import review_cluster
from optimizer.cluster.servers import Cluster
from optimizer.cluster.settings import scenario_of
from optimizer.cluster.support import with_tiers
from optimizer.cluster.verdict import VERDICT_KEYS, under_ceilings, worth
from optimizer.site.hardware import Record
from optimizer.site.problem import NewRack, Plan
from optimizer.site.reading import read_plan, read_problem
from optimizer.solving.running import OnProgress, ShouldStop

# Of the time that is left, where another search may have to follow.
SEARCH_SHARE = 0.6
# In seconds.
SHORTEST_SEARCH, WORTH_ANOTHER_SEARCH = 0.2, 1
# Kept for placing switches and measuring cables, up to a share of the time limit.
SECONDS_PER_POSITION, MOST_KEPT = 0.0003, 0.25

PlanDocument = dict[str, Any]


@dataclass
class _Search:
    time_limit: float
    on_progress: OnProgress
    should_stop: ShouldStop
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    @property
    def left(self) -> float:
        return self.time_limit - self.seconds

    def run(self, document: Record, previous: Record | None, share: float, first: Record | None = None) -> PlanDocument:
        """After a `first` search, progress shows that one's bound: later ones bound only their own stricter rules."""

        def report(progress: jobs.Progress) -> None:
            bound, phase = (first["bound"], "fitting the fabric") if first else (progress.bound, progress.phase)
            if self.on_progress:
                self.on_progress(jobs.Progress(progress.gpus, bound, self.seconds, phase))

        seconds = max(SHORTEST_SEARCH, self.left * share)
        return jobs.plan_site(
            dict(document), time_limit=seconds, on_progress=report, should_stop=self.should_stop, previous=previous
        )


def plan_cluster(
    document: Record,
    centres: Centres,
    name_racks: NameRacks,
    *,
    time_limit: float,
    on_progress: OnProgress = None,
    should_stop: ShouldStop = None,
    previous: Record | None = None,
) -> PlanDocument:
    """As `jobs.plan_site`, with the cluster's keys added. `document` is a planning document."""
    kept = min(len(centres) * SECONDS_PER_POSITION, time_limit * MOST_KEPT)
    search = _Search(time_limit - kept, on_progress, should_stop)
    document = with_tiers(document, False)
    network = read_network(document, read_problem(document))
    plan, first = _plan_with_room(search, document, network, previous)
    firsts = [first]
    if network and _may_have_two_tiers(network, plan):
        flat = with_tiers(document, True)
        flat_plan, first = _plan_with_room(search, flat, read_network(flat, read_problem(flat)), plan)
        firsts.append(first)
        if worth(flat_plan) >= worth(plan):
            document, plan = flat, flat_plan
    plan = under_ceilings(plan, firsts)
    if plan["gpus"]:
        racks = _tidied(Outcome.read(document, plan, centres))
        reviewed = review_cluster(document, {"racks": racks, "moves": plan["moves"]}, centres, name_racks)
        if faults := reviewed.pop("faults"):
            raise RuntimeError(f"The plan failed its own check. {' '.join(faults)}")
        plan = reviewed | {key: plan[key] for key in VERDICT_KEYS}
    return plan | {"seconds": round(search.seconds, 2)}


def _plan_with_room(
    search: _Search, document: Record, network: Network | None, previous: Record | None
) -> tuple[PlanDocument, PlanDocument]:
    """A plan whose racks hold its fabric, and the first search, whose bound is the true one."""
    exact = network is None or (isinstance(network.design, FatTree) and network.one_area)
    plan = first = search.run(document, previous, 1 if exact else SEARCH_SHARE)
    if network is None:
        return plan, first
    problem, extra = read_problem(document), Counter[str]()

    def missing_racks(found: Record) -> dict[str, int]:
        """For each rule, the most that any one pod lacks."""
        housing = Housing(network, Cluster(document, problem, read_plan(found)))
        shortfalls = housing.shortfalls() if found["gpus"] else {}
        return {rule: count for (rule, _), count in sorted(shortfalls.items(), key=lambda pair: pair[1])}

    while missing := missing_racks(plan):
        # Ever larger steps, so that this ends: with room enough, or with no GPUs.
        extra += Counter({rule: count + count // 10 + extra[rule] // 2 for rule, count in missing.items()})
        plan = search.run(_raised(document, extra), plan, SEARCH_SHARE, first)
    if plan["ended"] == "time" and search.left > WORTH_ANOTHER_SEARCH and not _may_have_two_tiers(network, plan):
        later = search.run(_raised(document, extra), plan, 1, first)
        if worth(later) > worth(plan) and not missing_racks(later):
            plan = later
    return plan, first


def _raised(document: Record, extra: Mapping[str, int]) -> Record:
    scenario = scenario_of(document)
    support = [
        rule | {"steps": [[gpus, racks + extra[rule["name"]]] for gpus, racks in rule["steps"]]}
        if rule["name"] in extra
        else rule
        for rule in scenario["support"]
    ]
    return {**document, "scenario": {**scenario, "support": support}}


def _without_spare_racks(housing: Housing) -> Plan:
    """Raising a rule raises it for every pod, including those that had room."""
    problem, plan = housing.cluster.problem, housing.cluster.plan
    gpus = gpus_within(problem, plan, housing.network.scope)
    spare = set()
    for (name, area), places in housing.places_by_home.items():
        served = gpus.total() if name == CORE_RACK else gpus[area or "",]
        due = problem.scenario.support[name].racks_for(served) or 0
        spare.update(places[max(due, housing.racks_needed((name, area))) :])
    return Plan(tuple(rack for rack in plan.racks if rack.place not in spare), plan.moves)


def _may_have_two_tiers(network: Network, plan: Record) -> bool:
    """Pods hold a spine for each leaf, which only three tiers need. So a small plan is tried with two as well."""
    design = network.design
    return isinstance(design, FatTree) and not network.one_area and plan["gpus"] <= design.two_tier_gpus


def _tidied(outcome: Outcome) -> list[dict[str, Any]]:
    """The racks without spare network racks, and with the rest nearer to their servers if that passes and helps."""
    if outcome.housing is None:
        return _records(outcome.cluster.plan)
    before = outcome.with_plan(_without_spare_racks(outcome.housing))
    after = before.with_plan(nearer_plan(before.housing or outcome.housing, before.centres))
    passes = not (find_faults(after.cluster.problem, after.cluster.plan) or cluster_faults(after))
    return _records((after if passes and _cable_cost(after) < _cable_cost(before) else before).cluster.plan)


def _cable_cost(outcome: Outcome) -> tuple[float, ...]:
    cabling = outcome.cabling
    return (cabling.over_limit[cabling.tiers == 0].sum(), cabling.lengths.sum()) if cabling else ()


def _records(plan: Plan) -> list[dict[str, Any]]:
    def record(rack: NewRack) -> dict[str, Any]:
        given = {name: value for name, value in vars(rack).items() if name != "place" and value}
        return rack.place._asdict() | given

    return [record(rack) for rack in plan.racks]
