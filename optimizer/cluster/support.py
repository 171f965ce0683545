"""Turns a scenario's fabric and storage into support rules, so that the optimizer places and powers their racks."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from optimizer.cluster.infiniband import FatTree
from optimizer.cluster.network import CORE_RACK, NETWORK_RACKS, Home, Network, read_network
from optimizer.cluster.rack_switches import with_rack_switches
from optimizer.cluster.settings import Unbuildable, scenario_of
from optimizer.cluster.standing import standing_servers
from optimizer.cluster.storage import STORAGE_RACK, read_storage
from optimizer.site.dates import counts_money
from optimizer.site.hardware import Record
from optimizer.site.problem import Problem, Support
from optimizer.site.reading import read_problem

CLUSTER_RACKS = (*NETWORK_RACKS, STORAGE_RACK)
_WORKED_OUT = ("two_tiers", "rack_leaves", "bare", "joined")


def with_support(document: Record) -> dict[str, Any]:
    """The planning document of a resolved one, or of another planning document. A run stores it as its input."""
    if not _needs_racks(document):
        return dict(document)
    document = without_support(document)
    if "fabric" in scenario_of(document):
        scenario = scenario_of(document)
        document["scenario"] = {**scenario, "fabric": scenario["fabric"] | {"joined": True}}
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
    rules = _network_rules(document, network, problem) if network else []
    if (storage := read_storage(document, problem)) and storage.is_on_site:
        ceiling = _ceilings(document, problem, "site").total()
        rules.append(storage.rack_design.rule(STORAGE_RACK, "site", storage.units_to_add, ceiling))
    scenario = scenario_of(document)
    for part in (part for part in ("fabric", "storage") if part in scenario):
        if "price_per_gpu" in scenario[part]:  # Each server carries its share, so the racks add nothing.
            own = NETWORK_RACKS if part == "fabric" else (STORAGE_RACK,)
            rules = [rule | {"price": 0} if rule["name"] in own else rule for rule in rules]
        elif counts_money(scenario):
            raise Unbuildable(
                f"The scenario counts money, and its {part} has no price. Give the {part} a price for each GPU "
                "(price_per_gpu), or 0 if another budget pays for it."
            )
    return [*own_rules(document), *rules]


def with_rules(problem: Problem, rules: Iterable[Support]) -> Problem:
    """In every period."""
    support = {rule.name: rule for rule in rules}
    *earlier, last = (replace(then, scenario=replace(then.scenario, support=support)) for then in problem.each_period)
    return replace(last, earlier=tuple(earlier))


def own_rules(document: Record) -> list[Record]:
    """The support rules that the scenario itself gives."""
    return [rule for rule in scenario_of(document).get("support", ()) if rule["name"] not in CLUSTER_RACKS]


def stand_ins(document: Record) -> list[Record]:
    """The scenario's own rules that may be meant for a fabric or storage. Any other is a kind of rack."""
    return [rule for rule in own_rules(document) if "per_gpus" in rule]


def _needs_racks(document: Record) -> bool:
    return "fabric" in scenario_of(document) or "storage" in scenario_of(document)


def without_support(document: Record) -> dict[str, Any]:
    """Undoes `with_support`."""
    if not _needs_racks(document):
        return dict(document)
    scenario = {**scenario_of(document), "support": own_rules(document)}
    if fabric := scenario.get("fabric"):
        scenario["fabric"] = {key: fabric[key] for key in fabric if key not in _WORKED_OUT}
        if bare := fabric.get("bare"):
            return {**document, "rack_types": bare["rack_types"], "scenario": scenario | {"builds": bare["builds"]}}
    return {**document, "scenario": scenario}


def _network_rules(document: Record, network: Network, problem: Problem) -> list[dict[str, Any]]:
    ceilings, standing = _ceilings(document, problem, network.scope), Counter[str | None]()
    for each in standing_servers(document, problem):
        standing[network.area_of(each.rack.hookup)] += each.gpus
    in_area, in_all = max(ceilings.values(), default=0), sum(ceilings.values())
    if network.two_tiers and isinstance(network.design, FatTree):
        most = network.design.two_tier_gpus - standing.total()
        in_area, in_all = min(in_area, most), min(in_all, most)
    slots = Counter[Home]()
    for rack in network.standing_racks:
        slots[rack.home] += rack.design.holds

    def to_house(name: str) -> Callable[[int], int]:
        """The switches that so many new GPUs add to what stands, in the area where that is the least."""
        due = partial(network.switches_due, name, largest_area=in_area + standing.total())
        before = {(standing.total(), slots[name, None])}
        if name != CORE_RACK:
            before = {(standing[area], slots[name, area]) for (area,) in ceilings} or {(0, 0)}
        if name != CORE_RACK and not network.one_area:
            # What earlier GPUs need beyond their own racks may stand elsewhere.
            before = {(gpus, max(room, due(gpus))) for gpus, room in before}
        return lambda gpus: max(0, min(due(gpus + earlier) - room for earlier, room in before))

    return [
        rack_design.rule(
            name,
            "site" if name == CORE_RACK else network.scope,
            to_house(name),
            in_all if name == CORE_RACK else in_area,
            _housed_for_each_gpu(network, problem) if name == network.nearest_rule else Fraction(0),
        )
        for name, rack_design in network.rack_designs.items()
    ]


def _housed_for_each_gpu(network: Network, problem: Problem) -> Fraction:
    """The most switches that any lineup's own network racks take."""
    shares = [Fraction(0)]
    for slots in problem.scenario.lineups.values():
        racks = (network.own_racks.get(slot.support.name) for slot in slots if slot.support)
        if gpus := sum(slot.gpus for slot in slots):
            shares.append(Fraction(sum(rack.holds for rack in racks if rack), gpus))
    return max(shares)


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
