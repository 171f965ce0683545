"""Plans a site so that the plan has room for the fabric that it needs itself, and the bound stays true.

The support rules ask for what a number of GPUs needs at the least, so the first search's bound holds for every plan.
Partly filled pods can need more. Then the rules are raised by what was missing, and the search goes on from its plan.
"""

import time
from collections import Counter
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
from optimizer.cluster.review import review_cluster
from optimizer.cluster.support import with_rules
from optimizer.cluster.verdict import VERDICT_KEYS, under_ceilings, worth
from optimizer.placing.arranging import arranged
from optimizer.placing.ledger import Ledger
from optimizer.search.clock import Clock
from optimizer.site.hardware import Record
from optimizer.site.problem import Plan, Problem
from optimizer.site.reading import read_plan
from optimizer.site.timeline import by_period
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
class _Extra:
    """How the rules are raised: by `more` racks at every size, and to `least` racks from the first GPU on."""

    more: Counter[str] = field(default_factory=Counter)
    least: Counter[str] = field(default_factory=Counter)

    def __bool__(self) -> bool:
        return bool(self.more or self.least)

    def make_up(self, housing: Housing) -> None:
        """Racks that only come too late raise `least`, which costs nothing at the end."""
        at_end, least, lacks = housing.shortfalls_by(len(housing.fleet.stages)), Counter[str](), Counter[str]()
        for stage in housing.fleet.stages.values():
            for home, count in housing.shortfalls_by(stage).items():
                if home not in at_end and (needed := housing.racks_needed(home, stage)) > self.least[home[0]]:
                    least |= Counter({home[0]: needed})
                else:
                    lacks |= Counter({home[0]: count})
        self.least |= least
        # Ever larger steps, so that this ends: with room enough, or with no GPUs.
        self.more += Counter({rule: count + count // 10 + self.more[rule] // 2 for rule, count in lacks.items()})

    def applied_to(self, problem: Problem) -> Problem:
        rules = (
            replace(rule, steps=tuple((gpus, max(n + self.more[name], self.least[name])) for gpus, n in rule.steps))
            for name, rule in problem.scenario.support.items()
        )
        return with_rules(problem, rules)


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
        extra: _Extra | None = None,
        first: _Found | None = None,
    ) -> _Found:
        """Searches with `extra` racks for each rule. That gives no true bound, so progress shows that of `first`."""

        def report(progress: Progress) -> None:
            if first:
                progress = replace(progress, bound=first.document["bound"], phase="fitting the fabric")
            if self.on_progress:
                self.on_progress(replace(progress, seconds=self.seconds))

        problem = extra.applied_to(cluster.fleet.problem) if extra else cluster.fleet.problem
        clock = Clock.running_for(max(SHORTEST_SEARCH, self.left * share))
        plan, document = jobs.plan_problem(cluster.document, problem, start, clock, report, self.should_stop)
        return _Found(_with_racks_in_time(cluster.with_plan(plan)), document)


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
        plan = reviewed | {key: plan[key] for key in VERDICT_KEYS if key in plan}
    return plan | {"seconds": round(search.seconds, 2)}


def _plan_with_room(search: _Search, cluster: PlannedCluster, start: Plan | None) -> tuple[_Found, _Found]:
    """A plan whose racks hold its fabric, and the first search, whose bound is the true one."""
    network, extra, problem = cluster.network, _Extra(), cluster.fleet.problem
    plain = not (problem.earlier or problem.scenario.lineups)
    exact = network is None or (
        isinstance(network.design, FatTree) and network.one_area and plain and not network.pod_halls
    )
    found = first = search.find(cluster, start, 1 if exact else SEARCH_SHARE)
    while found.cluster.housing and found.cluster.missing_racks:
        extra.make_up(found.cluster.housing)
        found = search.find(cluster, found.plan, SEARCH_SHARE, extra, first)
    cut_short = found.document["ended"] == "time" and search.left > WORTH_ANOTHER_SEARCH
    if network and cut_short and not _may_have_two_tiers(found.cluster):
        later = search.find(cluster, found.plan, 1, extra, first)
        if worth(later.document) > worth(found.document) and not later.cluster.missing_racks:
            found = later
    return found, first


def _with_racks_in_time(cluster: PlannedCluster) -> PlannedCluster:
    """Spines that later leaves will share come with the first. Their racks come earlier too, if the site allows it."""
    housing = cluster.housing
    if housing is None or not cluster.missing_racks or housing.shortfalls_by(len(cluster.fleet.stages)):
        return cluster
    plan = _with_racks_as_needed(housing)
    return cluster if find_faults(cluster.fleet.problem, plan) else cluster.with_plan(plan)


def _with_racks_as_needed(housing: Housing) -> Plan:
    """Each network rack in the period that first needs it. A rule is raised for every pod, so some are spare."""
    problem, plan, stages = housing.fleet.problem, housing.fleet.plan, housing.fleet.stages
    gpus = [gpus_within(then, so_far, housing.network.scope) for then, so_far in by_period(problem, plan)]
    racks = {rack.place: rack for rack in plan.racks}
    for home in housing.racks_by_home:
        rule, needed = problem.scenario.support[home[0]], {}
        for (period, stage), standing in zip(stages.items(), gpus, strict=True):
            due = rule.racks_for(standing.total() if rule.name == CORE_RACK else standing[home[1] or "",])
            needed[period] = max(due or 0, housing.racks_needed(home, stage))
        for index, rack in enumerate(sorted(housing.ruled_racks(home), key=lambda rack: rack.stage)):
            if periods := [period for period, count in needed.items() if count > index]:
                racks[rack.place] = replace(racks[rack.place], period=periods[0])
            else:
                del racks[rack.place]
    return replace(plan, racks=tuple(racks.values()))


def _may_have_two_tiers(cluster: PlannedCluster) -> bool:
    """Pods hold a spine for each leaf, which only three tiers need. So a small plan is tried with two as well."""
    network = cluster.network
    if network is None or network.one_area or not isinstance(network.design, FatTree):
        return False
    return cluster.fleet.gpus <= network.design.two_tier_gpus


def _tidied(cluster: PlannedCluster) -> PlannedCluster:
    """Drops spare network racks and brings the core nearer, and arranges the rest anew if that changes anything."""
    if cluster.housing is None:
        return cluster
    lean = cluster.with_plan(_with_racks_as_needed(cluster.housing))
    ledger = Ledger(lean.fleet.problem)
    plan = nearer_plan(ledger, lean.housing or cluster.housing, lean.centres)
    if plan == cluster.fleet.plan:
        return cluster
    # Racks that leave liquid positions may change pods, and with that the switches that each pod needs.
    after = lean.with_plan(arranged(ledger, plan, lambda: False))
    return lean if after.missing_racks else after
