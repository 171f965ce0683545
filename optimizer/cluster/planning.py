"""Plans a site so that the plan has room for the fabric that it needs itself, and the bound stays true.

The support rules ask for what a number of GPUs needs at the least, so the first search's bound holds for every plan.
Partly filled pods can need more. Then the rules are raised by what was missing, and the search goes on from its plan.
"""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from optimizer import jobs
from optimizer.checking.check import find_faults, gpus_within
from optimizer.cluster.fleet import Fleet
from optimizer.cluster.housing import Centres, Housing
from optimizer.cluster.infiniband import FatTree
from optimizer.cluster.names import NameRacks
from optimizer.cluster.nearness import nearer_plan
from optimizer.cluster.network import CORE_RACK
from optimizer.cluster.planned import PlannedCluster
from optimizer.cluster.report import cluster_faults
from optimizer.cluster.review import review_cluster
from optimizer.cluster.support import with_rules
from optimizer.cluster.verdict import VERDICT_KEYS, under_ceilings, worth
from optimizer.search.clock import Clock
from optimizer.site.hardware import Record
from optimizer.site.problem import Plan, Problem
from optimizer.site.reading import read_plan
from optimizer.solving.running import OnProgress, Progress, ShouldStop

# The share of the remaining time that a search gets when another may have to follow.
SEARCH_SHARE = 0.6
# In seconds.
SHORTEST_SEARCH, WORTH_ANOTHER_SEARCH = 0.2, 1
# Kept for placing switches and measuring cables, up to a share of the time limit.
SECONDS_PER_POSITION, MOST_KEPT = 0.0003, 0.25


class _Found(NamedTuple):
    cluster: PlannedCluster
    document: dict[str, Any]  # the search's plan document, with its status and bound

    @property
    def plan(self) -> Plan:
        return self.cluster.fleet.plan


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

    def find(
        self,
        cluster: PlannedCluster,
        start: Plan | None,
        share: float,
        extra: Mapping[str, int] | None = None,
        first: _Found | None = None,
    ) -> _Found:
        """Searches with `extra` racks for each rule. That gives no true bound, so progress shows that of `first`."""

        def report(progress: Progress) -> None:
            if first:
                progress = replace(progress, bound=first.document["bound"], phase="fitting the fabric")
            if self.on_progress:
                self.on_progress(replace(progress, seconds=self.seconds))

        problem = _raised(cluster.fleet.problem, extra) if extra else cluster.fleet.problem
        clock = Clock.running_for(max(SHORTEST_SEARCH, self.left * share))
        plan, document = jobs.plan_problem(cluster.document, problem, start, clock, report, self.should_stop)
        return _Found(cluster.with_plan(plan), document)


def plan_cluster(
    document: Record,
    centres: Centres,
    name_racks: NameRacks,
    *,
    time_limit: float,
    on_progress: OnProgress = None,
    should_stop: ShouldStop = None,
    previous: Record | None = None,
) -> dict[str, Any]:
    """As `jobs.plan_site`, with the cluster's keys added. `document` is a planning document."""
    kept = min(len(centres) * SECONDS_PER_POSITION, time_limit * MOST_KEPT)
    search = _Search(time_limit - kept, on_progress, should_stop)
    empty = PlannedCluster.of(Fleet(document, jobs.plannable(document), Plan()), centres).with_tiers(False)
    found, first = _plan_with_room(search, empty, read_plan(previous) if previous else None)
    firsts = [first.document]
    if _may_have_two_tiers(found.cluster):
        flat, first = _plan_with_room(search, empty.with_tiers(True), found.plan)
        firsts.append(first.document)
        if worth(flat.document) >= worth(found.document):
            found = flat
    plan = under_ceilings(found.document, firsts)
    if plan["gpus"]:
        reviewed = review_cluster(_tidied(found.cluster), name_racks)
        if faults := reviewed.pop("faults"):
            raise RuntimeError(f"The plan failed its own check. {' '.join(faults)}")
        plan = reviewed | {key: plan[key] for key in VERDICT_KEYS}
    return plan | {"seconds": round(search.seconds, 2)}


def _plan_with_room(search: _Search, cluster: PlannedCluster, start: Plan | None) -> tuple[_Found, _Found]:
    """A plan whose racks hold its fabric, and the first search, whose bound is the true one."""
    network, extra = cluster.network, Counter[str]()
    exact = network is None or (isinstance(network.design, FatTree) and network.one_area)
    found = first = search.find(cluster, start, 1 if exact else SEARCH_SHARE)
    while missing := found.cluster.missing_racks:
        # For each rule, the most that any one pod lacks.
        most = {rule: count for (rule, _), count in sorted(missing.items(), key=lambda pair: pair[1])}
        # Ever larger steps, so that this ends: with room enough, or with no GPUs.
        extra += Counter({rule: count + count // 10 + extra[rule] // 2 for rule, count in most.items()})
        found = search.find(cluster, found.plan, SEARCH_SHARE, extra, first)
    cut_short = found.document["ended"] == "time" and search.left > WORTH_ANOTHER_SEARCH
    if network and cut_short and not _may_have_two_tiers(found.cluster):
        later = search.find(cluster, found.plan, 1, extra, first)
        if worth(later.document) > worth(found.document) and not later.cluster.missing_racks:
            found = later
    return found, first


def _raised(problem: Problem, extra: Mapping[str, int]) -> Problem:
    rules = (
        replace(rule, steps=tuple((gpus, racks + extra.get(name, 0)) for gpus, racks in rule.steps))
        for name, rule in problem.scenario.support.items()
    )
    return with_rules(problem, rules)


def _without_spare_racks(housing: Housing) -> Plan:
    """Raising a rule raises it for every pod, including those that had room."""
    problem, plan = housing.fleet.problem, housing.fleet.plan
    gpus = gpus_within(problem, plan, housing.network.scope)
    spare = set()
    for (name, area), places in housing.places_by_home.items():
        served = gpus.total() if name == CORE_RACK else gpus[area or "",]
        due = problem.scenario.support[name].racks_for(served) or 0
        spare.update(places[max(due, housing.racks_needed((name, area))) :])
    return Plan(tuple(rack for rack in plan.racks if rack.place not in spare), plan.moves)


def _may_have_two_tiers(cluster: PlannedCluster) -> bool:
    """Pods hold a spine for each leaf, which only three tiers need. So a small plan is tried with two as well."""
    network = cluster.network
    if network is None or network.one_area or not isinstance(network.design, FatTree):
        return False
    return cluster.fleet.gpus <= network.design.two_tier_gpus


def _tidied(cluster: PlannedCluster) -> PlannedCluster:
    """Drops spare network racks, and brings the rest nearer to their servers if that passes and shortens cables."""
    if cluster.housing is None:
        return cluster
    before = cluster.with_plan(_without_spare_racks(cluster.housing))
    after = before.with_plan(nearer_plan(before.housing or cluster.housing, before.centres))
    passes = not (find_faults(after.fleet.problem, after.fleet.plan) or cluster_faults(after))
    return after if passes and _cable_cost(after) < _cable_cost(before) else before


def _cable_cost(cluster: PlannedCluster) -> tuple[float, ...]:
    cabling = cluster.cabling
    return (cabling.over_limit[cabling.tiers == 0].sum(), cabling.lengths.sum()) if cabling else ()
