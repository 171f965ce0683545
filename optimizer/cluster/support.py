"""Turns a scenario's fabric and storage into support rules, so that the optimizer places and powers their racks."""

from collections import Counter
from functools import partial
from typing import Any

from optimizer.cluster.infiniband import FatTree
from optimizer.cluster.network import CORE_RACK, NETWORK_RACKS, Network, read_network
from optimizer.cluster.rack_switches import with_rack_switches
from optimizer.cluster.settings import scenario_of
from optimizer.cluster.storage import STORAGE_RACK, read_storage
from optimizer.site.hardware import Record
from optimizer.site.problem import Problem
from optimizer.site.reading import read_problem

CLUSTER_RACKS = (*NETWORK_RACKS, STORAGE_RACK)


def with_support(document: Record, *, two_tiers: bool = False) -> dict[str, Any]:
    """The planning document of a resolved one, or of another planning document.

    With `two_tiers`, a fat tree over several pods keeps to two tiers, and its spines may stand anywhere.
    """
    if not needs_racks(document):
        return dict(document)
    document = without_support(document)
    document, problem = with_rack_switches(document) if _has_fabric(document) else (document, read_problem(document))
    return _with_rules(document, problem, two_tiers)


def with_tiers(document: Record, two_tiers: bool) -> Record:
    """A planning document with its fat tree housed this way. Its rack types stay as its plans were made with them."""
    if scenario_of(document).get("fabric", {}).get("two_tiers", False) == two_tiers:
        return document
    return _with_rules(document, read_problem(document), two_tiers)


def document_of(document: Record, plan: Record) -> Record:
    """The planning document under which a reviewed plan was made."""
    return with_tiers(document, plan.get("fabric", {}).get("two_tiers", False))


def _with_rules(document: Record, problem: Problem, two_tiers: bool) -> dict[str, Any]:
    scenario = dict(scenario_of(document))
    document, rules = {**document, "scenario": scenario}, own_rules(document)
    if _has_fabric(document):
        scenario["fabric"] = scenario["fabric"] | {"two_tiers": two_tiers}
    if network := read_network(document, problem):
        rules += _network_rules(document, network, problem)
    if (storage := read_storage(document)) and storage.settings.location == "site":
        ceiling = sum(_ceilings(document, problem, "site").values())
        rules.append(storage.cabinet.rule(STORAGE_RACK, "site", storage.units, ceiling))
    return {**document, "scenario": scenario | {"support": rules}}


def own_rules(document: Record) -> list[Record]:
    """The support rules that the scenario itself gives."""
    return [rule for rule in scenario_of(document).get("support", ()) if rule["name"] not in CLUSTER_RACKS]


def _has_fabric(document: Record) -> bool:
    return "fabric" in scenario_of(document)


def needs_racks(document: Record) -> bool:
    return "fabric" in scenario_of(document) or "storage" in scenario_of(document)


def without_support(document: Record) -> dict[str, Any]:
    """Undoes `with_support`."""
    if not needs_racks(document):
        return dict(document)
    scenario = dict(scenario_of(document))
    scenario["support"] = own_rules(document)
    if "fabric" in scenario:
        fabric = scenario["fabric"] = dict(scenario["fabric"])
        bare = fabric.get("bare", {})
        for internal in ("two_tiers", "rack_leaves", "bare"):
            fabric.pop(internal, None)
        if bare:
            return {**document, "rack_types": bare["rack_types"], "scenario": scenario | {"builds": bare["builds"]}}
    return {**document, "scenario": scenario}


def _network_rules(document: Record, network: Network, problem: Problem) -> list[dict[str, Any]]:
    ceilings = _ceilings(document, problem, network.scope)
    in_area, in_all = max(ceilings.values(), default=0), sum(ceilings.values())
    if network.two_tiers and isinstance(network.design, FatTree):
        in_area, in_all = (min(ceiling, network.design.two_tier_gpus) for ceiling in (in_area, in_all))
    return [
        cabinet.rule(
            name,
            "site" if name == CORE_RACK else network.scope,
            partial(network.switches_due, name, largest_area=in_area),
            in_all if name == CORE_RACK else in_area,
        )
        for name, cabinet in network.cabinets.items()
    ]


def _ceilings(document: Record, problem: Problem, scope: str) -> Counter[tuple[str, ...]]:
    """GPUs that no plan can exceed in each area, whichever limit a study raises or power cap it sets."""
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
