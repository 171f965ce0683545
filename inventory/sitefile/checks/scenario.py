"""The scenario's options agree with each other and with the site. Whether they can be met is the optimizer's matter."""

from inventory.sitefile.candidate import Candidate
from inventory.sitefile.checks.equipment import check_weights
from inventory.sitefile.checks.positions import span_at
from inventory.sitefile.fields import Record


def check_scenario(candidate: Candidate) -> None:
    scenario = candidate.tables["scenario"][0]
    if not candidate.tables["builds"] and not candidate.is_unreadable("builds"):
        remedy = "Add a build with a name, a server_profile and a rack_type."
        candidate.report("scenario", 0, "builds", "A scenario needs at least one build.", remedy)
    _check_objective(candidate, scenario)
    for index, build in candidate.each("builds"):
        _check_server_range(candidate, index, build)
        if profile := candidate.named("server_profiles").get(build.get("server_profile", "")):
            _check_cap(candidate, index, build, profile)
            _check_figures_known(candidate, index, build, profile)
    if scenario.get("objective") == "throughput":
        _check_comparable(candidate)
    for index, pin in candidate.each("pins", "hall", "row", "number"):
        _check_pin(candidate, index, pin)
    for table in ("pins", "orders"):
        _check_server_counts(candidate, table)
    check_weights(candidate, "support")


def _check_objective(candidate: Candidate, scenario: Record) -> None:
    if "objective" not in scenario and not candidate.lacks("scenario", 0, "objective"):
        return
    objective = scenario.get("objective")
    if objective == "target" and candidate.lacks("scenario", 0, "target_gpus"):
        candidate.report("scenario", 0, "target_gpus", "The objective target needs it.", "Give the number of GPUs.")
    if objective != "target" and "target_gpus" in scenario:
        remedy = "Set objective to target, or leave target_gpus out."
        candidate.report("scenario", 0, "target_gpus", "Only the objective target uses it.", remedy)
    if objective != "throughput" and scenario.get("choose_caps"):
        message = "Counting GPUs alone would always choose the lowest cap."
        candidate.report("scenario", 0, "choose_caps", message, "Set objective to throughput, or turn choose_caps off.")


def _check_server_range(candidate: Candidate, index: int, build: Record) -> None:
    if "max_servers" in build and build.get("min_servers", 1) > build["max_servers"]:
        message = f"It is above max_servers, which is {build['max_servers']}."
        candidate.report("builds", index, "min_servers", message, "Lower it, or raise max_servers.")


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


def _check_pin(candidate: Candidate, index: int, pin: Record) -> None:
    span_at(candidate, "pins", index)
    candidate.require("pins", index, {"build": "servers", "servers": "build"})
    if "build" in pin and "support" in pin:
        candidate.report("pins", index, "support", "A pin is a GPU rack or a support rack.", "Give build or support.")


def _check_server_counts(candidate: Candidate, table: str) -> None:
    for index, record in candidate.each(table, "build", "servers"):
        build, servers = candidate.named("builds").get(record["build"], {}), record["servers"]
        if not build.get("min_servers", 1) <= servers <= build.get("max_servers", servers):
            message = f"It is outside the min_servers and max_servers of build '{record['build']}'."
            candidate.report(table, index, "servers", message, "Change the count, or the build.")
