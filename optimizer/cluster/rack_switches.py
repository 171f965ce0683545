"""Makes room for RoCE leaves in the GPU racks, by adding them to each rack type's overhead."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from optimizer.amounts import exact
from optimizer.cluster.network import fullest_racks, read_design
from optimizer.cluster.roce import Clos
from optimizer.cluster.settings import SwitchModel, scenario_of
from optimizer.hardware import Record
from optimizer.problem import Problem
from optimizer.reading import read_problem


def with_rack_switches(document: Record, problem: Problem) -> tuple[Record, Problem]:
    """Each build gets the leaves that its fullest rack needs. If that rules a build out, all go to network racks."""
    location = scenario_of(document)["fabric"].get("leaf_location")
    design = read_design(document, problem)
    if not isinstance(design, Clos) or location == "network_rack":
        return document, problem
    possible = {fill.build for fill, servers in fullest_racks(problem).items() if servers}
    leaves = dict.fromkeys(problem.scenario.builds, 1)
    while True:
        fitted = _with_leaves(document, design.leaf, leaves)
        fitted_problem = read_problem(fitted)
        fullest = fullest_racks(fitted_problem)
        short = {fill.build for fill, n in fullest.items() if design.leaves_for(n * fill.gpus) > leaves[fill.build]}
        if not short:
            break
        leaves = {build: count + (build in short) for build, count in leaves.items()}
    if location is None and possible - {fill.build for fill, servers in fullest.items() if servers}:
        return document, problem
    return fitted, fitted_problem


def _with_leaves(document: Record, model: SwitchModel, leaves: Mapping[str, int]) -> dict[str, Any]:
    scenario = scenario_of(document)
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
    fabric = scenario["fabric"] | {"rack_leaves": dict(leaves), "bare": bare}
    scenario = {**scenario, "builds": builds, "fabric": fabric}
    return {**document, "rack_types": list(fitted.values()), "scenario": scenario}


def _frame_with(frame: Record, model: SwitchModel, count: int) -> dict[str, Any]:
    """Leaves that the overhead already covers are not added again, unless it is too small to hold them."""
    covered = min(count, frame.get("overhead_leaves", 0))
    fitted = dict(frame)
    figures = {"overhead_watts": model.peak_watts, "overhead_u": model.height_u}
    if "weight_kg" in frame:
        figures["weight_kg"] = model.weight_kg
    for field, each in figures.items():
        base = max(exact(frame.get(field, 0)), covered * exact(each))
        fitted[field] = float(base + (count - covered) * exact(each))
    return fitted
