"""The scenario's options agree with each other and with the site. Whether they can be met is the optimizer's matter."""

from collections import Counter

from inventory.sitefile import sizes
from inventory.sitefile.candidate import Candidate
from inventory.sitefile.checks.equipment import check_weights
from inventory.sitefile.checks.positions import span_at
from inventory.sitefile.fields import Record
from inventory.sitefile.provenance import racking_of


def check_scenario(candidate: Candidate) -> None:
    scenario = candidate.tables["scenario"][0]
    if not candidate.tables["builds"] and not candidate.is_unreadable("builds"):
        remedy = "Add a build with a name, a server_profile and a rack_type."
        candidate.report("scenario", 0, "builds", "A scenario needs at least one build.", remedy)
    _check_objective(candidate, scenario)
    for index, build in candidate.each("builds"):
        _check_server_range(candidate, index, build)
        if profile := candidate.named("server_profiles").get(build.get("server_profile", "")):
            _rack_as_usual(candidate, build, profile)
            _check_cap(candidate, index, build, profile)
            _check_figures_known(candidate, index, build, profile)
    if scenario.get("objective") == "throughput":
        _check_comparable(candidate)
    for index, pin in candidate.each("pins", "hall", "row", "number"):
        span_at(candidate, "pins", index)
        candidate.require("pins", index, {"reversed": "lineup"} if pin.get("reversed") else {})
    for table in ("pins", "orders", "lineup_slots"):
        _check_kinds(candidate, table)
        _check_server_counts(candidate, table)
    _check_lineups(candidate)
    for index, _ in candidate.each("support"):
        candidate.require("support", index, {"per_gpus": "scope", "scope": "per_gpus"})
    check_weights(candidate, "support")


def _check_objective(candidate: Candidate, scenario: Record) -> None:
    if "objective" not in scenario and not candidate.lacks("scenario", 0, "objective"):
        return
    objective = scenario.get("objective")
    has_target = objective == "target" or (objective == "cost" and not candidate.tables["periods"])
    if has_target and candidate.lacks("scenario", 0, "target_gpus"):
        message = f"The objective {objective} needs it."
        candidate.report("scenario", 0, "target_gpus", message, "Give the number of GPUs.")
    if objective == "orders" and not candidate.tables["orders"]:
        candidate.report("scenario", 0, "objective", "The scenario has no orders.", "Add one, or change the objective.")
    if not has_target and "target_gpus" in scenario:
        remedy = "Set objective to target, or leave target_gpus out."
        candidate.report("scenario", 0, "target_gpus", "Only the objective target uses it.", remedy)
    if objective != "throughput" and scenario.get("choose_caps"):
        message = "Counting GPUs alone would always choose the lowest cap."
        candidate.report("scenario", 0, "choose_caps", message, "Set objective to throughput, or turn choose_caps off.")


def _check_server_range(candidate: Candidate, index: int, build: Record) -> None:
    if "max_servers" in build and build.get("min_servers", 1) > build["max_servers"]:
        message = f"It is above max_servers, which is {build['max_servers']}."
        candidate.report("builds", index, "min_servers", message, "Lower it, or raise max_servers.")


def _rack_as_usual(candidate: Candidate, build: Record, profile: Record) -> None:
    """Fills a build's blank counts from its profile's note. Any count that the scenario states stays allowed."""
    if not (usual := racking_of(profile)):
        return
    racks = (rack for table in ("pins", "orders", "lineup_slots") for _, rack in candidate.each(table, "servers"))
    counts = [rack["servers"] for rack in racks if rack.get("build") == build.get("name")]
    counts += [*usual[:2], *(build[field] for field in ("min_servers", "max_servers") if field in build)]
    if min(counts) > 1:
        build.setdefault("min_servers", min(counts))
    build.setdefault("max_servers", max(counts))


def _check_cap(candidate: Candidate, index: int, build: Record, profile: Record) -> None:
    if "gpu_cap_watts" not in build or "gpu_watts" not in profile:
        return
    if build["gpu_cap_watts"] > profile["gpu_watts"]:
        message = f"It is above the TDP of '{profile['name']}', which is {profile['gpu_watts']} W."
        candidate.report("builds", index, "gpu_cap_watts", message, "Lower it, or leave it out.")
    elif build["gpu_cap_watts"] < profile.get("min_gpu_watts", 0):
        message = f"It is below the lowest cap of '{profile['name']}', which is {profile['min_gpu_watts']} W."
        candidate.report("builds", index, "gpu_cap_watts", message, "Raise it, or change the profile's min_gpu_watts.")


def _check_figures_known(candidate: Candidate, index: int, build: Record, profile: Record) -> None:
    scenario = candidate.tables["scenario"][0]
    if scenario.get("draw") == "typical" and "typical_watts" not in profile:
        message = f"The scenario plans at typical draw, and '{profile['name']}' has no typical_watts."
        candidate.report("builds", index, "server_profile", message, "Give the profile one, or set draw to peak.")
    if scenario.get("objective") != "throughput" or "gpu_cap_watts" not in build or "gpu_watts" not in profile:
        return
    lowest = min([profile["gpu_watts"], *(watts for watts, _ in profile.get("cap_curve", ()))])
    if build["gpu_cap_watts"] < lowest:
        message = f"The throughput of '{profile['name']}' is not known at this cap."
        candidate.report("builds", index, "gpu_cap_watts", message, "Extend the profile's cap_curve down to it.")


def _check_comparable(candidate: Candidate) -> None:
    """Throughput adds up over several profiles only if each says how fast its GPUs are."""
    profiles = candidate.named("server_profiles")
    builds = [pair for pair in candidate.each("builds", "server_profile") if pair[1]["server_profile"] in profiles]
    if len({build["server_profile"] for _, build in builds}) < 2:
        return
    for index, build in builds:
        if "gpu_tflops" not in profiles[build["server_profile"]]:
            message = f"'{build['server_profile']}' has no gpu_tflops, so its throughput cannot be compared."
            remedy = "Give the profile one, or change the objective."
            candidate.report("builds", index, "server_profile", message, remedy)


def _check_kinds(candidate: Candidate, table: str) -> None:
    """Each record names a build with its servers, a support rule or, unless it is part of one, a lineup."""
    kinds = ("build", "support") if table == "lineup_slots" else ("build", "support", "lineup")
    lineups = {slot.get("lineup") for slot in candidate.tables["lineup_slots"]}
    alone = {slot.get("build") for slot in candidate.tables["lineup_slots"]} - {None} if "lineup" in kinds else ()
    for index, record in candidate.each(table):
        candidate.require(table, index, {"build": "servers", "servers": "build"})
        given, remedy = [kind for kind in kinds if kind in record], f"Give one of: {', '.join(kinds)}."
        if len(given) > 1:
            candidate.report(table, index, given[1], f"It names a {given[0]} too.", remedy)
        elif all(candidate.lacks(table, index, kind) for kind in kinds):
            candidate.report(table, index, "build", "It is missing.", remedy)
        elif given == ["lineup"] and record["lineup"] not in lineups:
            hint = candidate.hint(record["lineup"], set(filter(None, lineups)))
            candidate.report(table, index, "lineup", "There is no such lineup.", f"{hint}Add it to lineup_slots.")
        elif record.get("build") in alone:
            message = "A lineup names this build, so it stands only in lineups."
            candidate.report(table, index, "build", message, "Name the lineup, or add a second build for single racks.")


def _check_lineups(candidate: Candidate) -> None:
    racks: Counter[str] = Counter()
    for index, slot in candidate.each("lineup_slots", "lineup"):
        racks[slot["lineup"]] += slot.get("count", 1)
        if racks[slot["lineup"]] > sizes.MAX_LINEUP_RACKS:
            message = f"The lineup has more than {sizes.MAX_LINEUP_RACKS} racks."
            candidate.report("lineup_slots", index, "count", message, "Split it: a lineup stands in one row.")
    for index, order in candidate.each("orders", "racks", "scope"):
        if order["scope"] == "adjacent" and order["racks"] > sizes.MAX_LINEUP_RACKS:
            message = f"At most {sizes.MAX_LINEUP_RACKS} stand side by side."
            candidate.report("orders", index, "racks", message, "Split the order, or widen its scope.")


def _check_server_counts(candidate: Candidate, table: str) -> None:
    for index, record in candidate.each(table, "build", "servers"):
        build, servers = candidate.named("builds").get(record["build"], {}), record["servers"]
        if not build.get("min_servers", 1) <= servers <= build.get("max_servers", servers):
            message = f"It is outside the min_servers and max_servers of build '{record['build']}'."
            candidate.report(table, index, "servers", message, "Change the count, or the build.")
