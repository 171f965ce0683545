"""A request to place racks, as a scenario with one order, and its answer. Needs no Django.

What is *asked* is a record with `count`, `scope` and one of KINDS: a scenario's `build`, `lineup` or `support`, the
catalogue's `server_profile` or `catalogue_lineup`, or the figures of any other `rack`. `servers` and `need_by` are
optional.
"""

import time
from collections import Counter
from collections.abc import Iterable
from typing import Any

from inventory.sitefile.catalogue import DEFAULT_BUILD, display_name, suggested_build
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.lineups import add_lineup
from inventory.sitefile.problems import InputProblem, InvalidSite
from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from optimizer.cluster.settings import has_cluster
from optimizer.site.words import counted, listed, named
from planner.planning.naming import place_of
from planner.planning.premises.statement import rests_on
from planner.planning.questions import Resolving, planning_document
from planner.planning.scenarios import free_name

ORDER, ANY_RACK = "Request", "equipment"
KINDS = ("build", "lineup", "support", "server_profile", "catalogue_lineup", "rack")
SCOPES = {"hall": "In one hall", "pod": "In one pod", "row": "In one row", "adjacent": "Side by side"}
# What a request keeps of a scenario. Its goals, supply, money, pins, what-if figures and storage are its own.
RULES = (
    *("name", "redundancy", "power_margin", "cooling_margin", "uniform_pods", "block_gpus", "max_moves", "draw"),
    *("replace_cabinets", "throttle_on_failure", "existing_load", "measured_factor"),
    *("support", "lineup_slots", "fabric"),
)
FABRIC_ROUNDS = 4


def names_in(scenario: Record, kind: str) -> list[str]:
    """The builds, lineups or support racks of a scenario that can be asked for."""
    slots = scenario.get("lineup_slots", ())
    if kind == "lineup":
        return list(dict.fromkeys(slot["lineup"] for slot in slots))
    if kind == "support":
        return [rule["name"] for rule in scenario.get("support", ())]
    in_lineups = {slot.get("build") for slot in slots}
    return [build["name"] for build in scenario.get("builds", ()) if build["name"] not in in_lineups]


def offers(scenario: Record, asked: Record) -> bool:
    return all(asked[kind] in names_in(scenario, kind) for kind in ("build", "lineup", "support") if kind in asked)


def document_for(site: Document, rules: Record, asked: Record, today: str, resolving: Resolving = resolve) -> Document:
    """The planning document. `rules` is a scenario of the site, or empty. Raises InvalidSite."""
    scenario = {key: rules[key] for key in RULES if key in rules}
    builds = [{k: v for k, v in build.items() if k not in ("supply", "at_least")} for build in rules.get("builds", ())]
    order: Record = {kind: asked[kind] for kind in ("build", "lineup", "support") if kind in asked}
    if "server_profile" in asked:
        build = suggested_build(asked["server_profile"])
        order["build"] = free_name(build["name"], [each["name"] for each in builds])
        builds.append(build | {"name": order["build"]})
    if "rack" in asked:
        order["support"] = free_name(asked["rack"]["name"], [rule["name"] for rule in scenario.get("support", ())])
        scenario["support"] = [*scenario.get("support", ()), asked["rack"] | {"name": order["support"]}]
    if "catalogue_lineup" in asked:
        scenario = add_lineup(scenario | {"builds": builds}, asked["catalogue_lineup"])
        builds, order["lineup"] = scenario["builds"], scenario["lineup_slots"][-1]["lineup"]
    scenario["builds"] = builds or [DEFAULT_BUILD]
    if day := asked.get("need_by") or (today if _has_dates(site) else None):
        scenario["on"] = day
    if "build" in order:
        order["servers"] = asked.get("servers") or _fullest(site, scenario, order["build"])
    order |= {"name": ORDER, "racks": asked["count"], "scope": asked["scope"]}
    scenario |= {"objective": "orders", "orders": [order]}
    return planning_document(validate(site | {"scenario": scenario}), resolving)


def _has_dates(site: Document) -> bool:
    records = (*site.get("racks", ()), *site.get("positions", ()))
    return bool(site.get("capacity_changes")) or any(r.keys() & {"start_on", "retire_on", "ready_on"} for r in records)


def _fullest(site: Document, scenario: Record, name: str) -> int:
    """The most servers that a rack of the build holds on any position of the site, or else the most that it holds."""
    from optimizer.site.fit import most_servers
    from optimizer.site.reading import read_problem

    try:
        problem = read_problem(planning_document(validate(site | {"scenario": scenario})))
    except ValueError as error:
        if isinstance(error, InvalidSite):
            raise
        raise InvalidSite([InputProblem(table="scenario", message=str(error), remedy="")]) from error
    fill = problem.scenario.builds[name].fills[0]
    kinds = {position._replace(hookup=position.hookup.anywhere) for position in problem.positions.values()}
    most = max((most_servers(problem, each, fill) for each in kinds if not each.blocked), default=0)
    return most or max(fill.min_servers, fill.max_servers)


def title_of(order: Record, *, count: int | None = None) -> str:
    """Such as `12 racks of dgx with 2 servers each`."""
    count = order["racks"] if count is None else count
    if "lineup" in order:
        return f"{counted(count, 'lineup')} of {order['lineup']}"
    if "support" in order:
        return f"{counted(count, 'rack')} of {order['support']}"
    each = " each" * (count != 1)
    return (
        f"{counted(count, 'rack')} of {display_name(order['build'])} with {counted(order['servers'], 'server')}{each}"
    )


def where(racks: Iterable[Record]) -> list[str]:
    """Such as `Hall 1, row A: 3 to 6 and 9`, for each row."""
    rows: dict[tuple[str, str], list[list[int]]] = {}
    for rack in sorted(racks, key=place_of):
        spans, first = rows.setdefault((rack["hall"], rack["row"]), []), rack["number"]
        if not (spans and spans[-1][1] == first - 1):
            spans.append([first, first])
        spans[-1][1] = first + rack.get("width_positions", 1) - 1
    lines = []
    for (hall, row), spans in rows.items():
        numbers = listed([str(first) if first == last else f"{first} to {last}" for first, last in spans])
        line = f"{named('hall', hall)}, {named('row', row)}: {numbers}"
        lines.append(line[0].upper() + line[1:])
    return lines


def answer(document: Document, control: dict[str, Any]) -> Document:
    from optimizer import jobs

    began = time.monotonic()
    found = (
        _with_room_for_the_fabric(document, control)
        if has_cluster(document)
        else jobs.place_request(document, **control)
    )
    plan = found.pop("figures")
    found["options"] = [option | _totals(option["racks"]) for option in found["options"]]
    scenario = document["scenario"]
    found |= {"order": scenario["orders"][0], "rules": _rules_of(scenario), "rests_on": rests_on(document, plan)}
    return found | {"seconds": round(time.monotonic() - began, 2)}


def _totals(racks: list[Record]) -> Record:
    return {
        "gpus": sum(rack.get("gpus", 0) for rack in racks),
        "power_kw": round(sum(rack["power_kw"] for rack in racks), 6),
        "where": where(rack for rack in racks if rack.get("order")),
        "support": where(rack for rack in racks if not rack.get("order")),
    }


def _rules_of(scenario: Record) -> Record:
    kept = {key: value for key, value in scenario.items() if not isinstance(value, list | dict)}
    return kept | {"builds": [display_name(build["name"]) for build in scenario["builds"]]}


def _with_room_for_the_fabric(document: Document, control: dict[str, Any]) -> Document:
    """The support rules ask for the least that a fabric needs. Where that proves too little, they are raised."""
    from optimizer import jobs
    from planner.planning import cluster_questions
    from planner.planning.cluster_plans import planned_cluster

    extra, end = Counter[str](), time.monotonic() + control["time_limit"]
    for _ in range(FABRIC_ROUNDS):
        rules = [
            rule | {"steps": [[gpus, racks + extra[rule["name"]]] for gpus, racks in rule["steps"]]}
            if extra[rule["name"]]
            else rule
            for rule in document["scenario"].get("support", ())
        ]
        raised = document | {"scenario": document["scenario"] | {"support": rules}}
        control = control | {"time_limit": max(1, end - time.monotonic())}
        found = jobs.place_request(raised, **control)
        faults = [cluster_questions.review(document, option)["faults"] for option in found["options"]]
        passed = [option for option, broken in zip(found["options"], faults, strict=True) if not broken]
        if passed or not faults:
            return found | {"options": passed}
        if not (missing := planned_cluster(document, found["options"][0]).missing_racks):
            break
        extra += Counter({rule: count for (rule, _), count in sorted(missing.items(), key=lambda pair: pair[1])})
    return found | {
        "options": [],
        "moves": None,
        "obstacle": f"The racks fit, but their fabric does not. {faults[0][0]}",
    }
