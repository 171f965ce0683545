"""Fits each rack type's overhead to the fabric: it holds the RoCE leaves that stand in the rack, and no others."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from optimizer.cluster.network import fullest_racks, read_design
from optimizer.cluster.roce import Clos
from optimizer.cluster.settings import Fabric, SwitchModel, read, scenario_of, switch_model
from optimizer.site.amounts import exact
from optimizer.site.hardware import Record
from optimizer.site.problem import Problem
from optimizer.site.reading import read_problem


def with_rack_switches(document: Record) -> tuple[Record, Problem]:
    """Each build gets the leaves that its fullest rack needs. If that rules a build out, all go to network racks."""
    settings = read(Fabric, scenario_of(document)["fabric"])
    builds = [build["name"] for build in scenario_of(document)["builds"]]
    leafless = _with_leaves(document, settings, dict.fromkeys(builds, 0))
    problem = read_problem(leafless)
    design = read_design(leafless, problem)
    if not isinstance(design, Clos) or settings.leaf_location == "network_rack":
        return leafless, problem
    possible = {fill.build for fill, servers in fullest_racks(problem).items() if servers}
    leaves = dict.fromkeys(builds, 1)
    while True:
        fitted = _with_leaves(document, settings, leaves)
        fitted_problem = read_problem(fitted)
        fullest = fullest_racks(fitted_problem)
        short = {fill.build for fill, n in fullest.items() if design.leaves_for(n * fill.gpus) > leaves[fill.build]}
        if not short:
            break
        leaves = {build: count + (build in short) for build, count in leaves.items()}
    if settings.leaf_location is None and possible - {fill.build for fill, servers in fullest.items() if servers}:
        return leafless, problem
    return fitted, fitted_problem


def _with_leaves(document: Record, settings: Fabric, leaves: Mapping[str, int]) -> dict[str, Any]:
    scenario = scenario_of(document)
    model = switch_model(document, settings.roce_leaf_switch)
    frames = {frame["name"]: frame for frame in document["rack_types"]}
    counts = defaultdict(set)
    for build in scenario["builds"]:
        counts[build["rack_type"]].add(leaves[build["name"]])
    fitted, builds = dict(frames), []
    for build in scenario["builds"]:
        name, count = build["rack_type"], leaves[build["name"]]
        own_name = name if len(counts[name]) == 1 else f"{name} with {count} × {model.name}"
        fitted[own_name] = _frame_with(frames[name], model, count) | {"name": own_name}
        builds.append(build | {"rack_type": own_name})
    bare = {"rack_types": document["rack_types"], "builds": scenario["builds"]}
    fabric = scenario["fabric"] | {"rack_leaves": dict(leaves) if any(leaves.values()) else {}, "bare": bare}
    scenario = {**scenario, "builds": builds, "fabric": fabric}
    return {**document, "rack_types": list(fitted.values()), "scenario": scenario}


def _frame_with(frame: Record, model: SwitchModel, count: int) -> dict[str, Any]:
    """The rack type with the leaves that its overhead includes replaced by `count` of this model."""
    covered, fitted = frame.get("overhead_leaves", 0), dict(frame)
    if not covered and not count:
        return fitted
    figures = {"overhead_watts": model.peak_watts, "overhead_u": model.height_u}
    if "weight_kg" in frame:
        figures["weight_kg"] = model.weight_kg
    for field, each in figures.items():
        given = exact(frame.get(field, 0))
        rest = given - covered * exact(each)
        if rest < 0:
            # The overhead was stated for a smaller switch. Its power may fall to zero, but not its height or weight.
            rest = 0 if field == "overhead_watts" or count else given
        fitted[field] = float(rest + count * exact(each))
    return fitted | ({} if count else {"without_leaves": covered})
