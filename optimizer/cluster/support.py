"""Turns a scenario's fabric and storage into support rules, so that the optimizer places and powers their racks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from optimizer.cluster.infiniband import FatTree
from optimizer.cluster.network import CORE_RACK, NETWORK_RACKS, Network, read_network
from optimizer.cluster.rack_switches import with_rack_switches
from optimizer.cluster.settings import scenario_of
from optimizer.cluster.storage import STORAGE_RACK, read_storage
from optimizer.site.hardware import Record
from optimizer.site.problem import Problem, Support
from optimizer.site.reading import read_problem

CLUSTER_RACKS = (*NETWORK_RACKS, STORAGE_RACK)


def with_support(document: Record) -> dict[str, Any]:
    """The planning document of a resolved one, or of another planning document. A run stores it as its input."""
    if not _needs_racks(document):
        return dict(document)
    document = without_support(document)
    if "fabric" in scenario_of(document):
        return _with_rule_records(*with_rack_switches(document), two_tiers=False)
    return _with_rule_records(document, read_problem(document), two_tiers=False)


def document_of(document: Record, plan: Record) -> Record:
    """The planning document under which a reviewed plan was made. Its rack types stay as they were stored."""
    two_tiers = has_two_tiers(plan)
    if has_two_tiers(scenario_of(document)) == two_tiers:
        return document
    return _with_rule_records(document, read_problem(document), two_tiers=two_tiers)


def has_two_tiers(plan_or_scenario: Record) -> bool:
    return plan_or_scenario.get("fabric", {}).get("two_tiers", False)


def _with_rule_records(document: Record, problem: Problem, *, two_tiers: bool) -> dict[str, Any]:
    scenario = dict(scenario_of(document))
    if "fabric" in scenario:
        scenario["fabric"] = scenario["fabric"] | {"two_tiers": two_tiers}
    planning = {**document, "scenario": scenario}
    scenario["support"] = support_rules(planning, problem, read_network(planning, problem))
    return planning


def support_rules(document: Record, problem: Problem, network: Network | None) -> list[Record]:
    """The scenario's own, then those of the fabric and the storage."""
    rules = own_rules(document)
    if network:
        rules += _network_rules(document, network, problem)
    if (storage := read_storage(document, problem)) and storage.is_on_site:
        ceiling = _ceilings(document, problem, "site").total()
        rules.append(storage.rack_design.rule(STORAGE_RACK, "site", storage.units, ceiling))
    return rules


def with_rules(problem: Problem, rules: Iterable[Support]) -> Problem:
    return replace(problem, scenario=replace(problem.scenario, support={rule.name: rule for rule in rules}))


def own_rules(document: Record) -> list[Record]:
    """The support rules that the scenario itself gives."""
    return [rule for rule in scenario_of(document).get("support", ()) if rule["name"] not in CLUSTER_RACKS]


def _needs_racks(document: Record) -> bool:
    return "fabric" in scenario_of(document) or "storage" in scenario_of(document)


def without_support(document: Record) -> dict[str, Any]:
    """Undoes `with_support`."""
    if not _needs_racks(document):
        return dict(document)
    scenario = {**scenario_of(document), "support": own_rules(document)}
    if fabric := scenario.get("fabric"):
        scenario["fabric"] = {key: fabric[key] for key in fabric if key not in ("two_tiers", "rack_leaves", "bare")}
        if bare := fabric.get("bare"):
            return {**document, "rack_types": bare["rack_types"], "scenario": scenario | {"builds": bare["builds"]}}
    return {**document, "scenario": scenario}


def _network_rules(document: Record, network: Network, problem: Problem) -> list[dict[str, Any]]:
    ceilings = _ceilings(document, problem, network.scope)
    in_area, in_all = max(ceilings.values(), default=0), sum(ceilings.values())
    if network.two_tiers and isinstance(network.design, FatTree):
        in_area, in_all = (min(ceiling, network.design.two_tier_gpus) for ceiling in (in_area, in_all))
    return [
        rack_design.rule(
            name,
            "site" if name == CORE_RACK else network.scope,
            partial(network.switches_due, name, largest_area=in_area),
            in_all if name == CORE_RACK else in_area,
        )
        for name, rack_design in network.rack_designs.items()
    ]


def _ceilings(document: Record, problem: Problem, scope: str) -> Counter[tuple[str, ...]]:
    """The most GPUs that each area's positions hold by height alone. No upgrade or power cap gives more."""
    profiles, frames = ({each["name"]: each for each in document[table]} for table in ("server_profiles", "rack_types"))
    fullest = 0
    for build in scenario_of(document)["builds"]:
        profile = profiles[build["server_profile"]]
        servers = int(frames[build["rack_type"]]["height_u"] // profile["height_u"])
        fullest = max(fullest, profile["gpus"] * min(servers, build.get("max_servers", servers)))
    ceilings: Counter[tuple[str, ...]] = Counter()
    for position, count in Counter(problem.positions.values()).items():
        if position.hookup.pod is not None and (area := position.hookup.within(scope)) is not None:
            ceilings[area] += count * fullest
    return ceilings
