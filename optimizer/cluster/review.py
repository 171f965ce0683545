"""The solver-free check of a plan with a cluster, whoever made the plan."""

from typing import Any

from optimizer import jobs
from optimizer.cluster.housing import Centres
from optimizer.cluster.names import NameRacks
from optimizer.cluster.outcome import Outcome
from optimizer.cluster.report import cluster_assumptions, cluster_faults, cluster_notes, describe_cluster, doubled_notes
from optimizer.cluster.settings import scenario_of
from optimizer.cluster.support import with_tiers
from optimizer.report.estimates import switch_estimates
from optimizer.site.hardware import Record
from optimizer.site.words import counted


def review_cluster(document: Record, plan: Record, centres: Centres, name_racks: NameRacks) -> dict[str, Any]:
    """As `jobs.review_plan`, with the cluster's keys worked out again. `document` is a planning document."""
    reviewed = _review(document, plan, centres, name_racks)
    fabric = scenario_of(document).get("fabric", {})
    if reviewed["faults"] and fabric.get("kind") == "infiniband":
        # A small fat tree may be housed either way.
        other = _review(with_tiers(document, not fabric["two_tiers"]), plan, centres, name_racks)
        return reviewed if other["faults"] else other
    return reviewed


def with_fabric_checked(document: Record, upgrade: Record) -> dict[str, Any]:
    """An upgrade's plan keeps the support rules, but with partly filled pods its fabric can need more racks."""
    housing = Outcome.read(document, upgrade["plan"], {}).housing
    if missing := sum(housing.shortfalls().values()) if housing else 0:
        caveat = (
            f"Its fabric needs {counted(missing, 'more network rack')} than this allows for, which may lower the gain."
        )
        return {**upgrade, "sentence": f"{upgrade['sentence']} {caveat}", "caveat": caveat}
    return dict(upgrade)


def _review(document: Record, plan: Record, centres: Centres, name_racks: NameRacks) -> dict[str, Any]:
    reviewed = jobs.review_plan(dict(document), plan)
    if reviewed["faults"]:
        return reviewed
    outcome = Outcome.read(document, plan, centres, name_racks(reviewed))
    if faults := cluster_faults(outcome):
        return reviewed | {"faults": faults, "headline": f"{reviewed['gpus']:,} new GPUs. This draft breaks a rule."}
    keys = describe_cluster(outcome)
    assumptions = [*reviewed["assumptions"], *cluster_assumptions(outcome)]
    switches = (model["name"] for model in keys.get("fabric", {}).get("switch_models", ()))
    notes = [*doubled_notes(outcome), *cluster_notes(keys), *reviewed["notes"], *switch_estimates(document, switches)]
    return reviewed | keys | {"notes": notes, "assumptions": assumptions}
