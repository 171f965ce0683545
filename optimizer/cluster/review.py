"""The solver-free check of a plan with a cluster, whoever made the plan."""

from typing import Any

from optimizer import jobs
from optimizer.cluster.names import NameRacks
from optimizer.cluster.planned import PlannedCluster
from optimizer.cluster.report import (
    cluster_assumptions,
    cluster_faults,
    cluster_notes,
    describe_cluster,
    doubled_notes,
    lineup_notes,
)
from optimizer.report.estimates import switch_estimates
from optimizer.site.hardware import Record
from optimizer.site.reading import read_plan
from optimizer.site.words import counted


def review_cluster(cluster: PlannedCluster, name_racks: NameRacks) -> dict[str, Any]:
    """As `jobs.review_plan`, with the cluster's keys worked out again."""
    reviewed, network = _review(cluster, name_racks), cluster.network
    if reviewed["faults"] and network and network.settings.kind == "infiniband":
        # A small fat tree may have two tiers or three, and a plan passes if it has room for either.
        other = _review(cluster.with_tiers(not network.two_tiers), name_racks)
        return reviewed if other["faults"] else other
    return reviewed


def with_fabric_checked(cluster: PlannedCluster, upgrade: Record) -> dict[str, Any]:
    """An upgrade's plan keeps the support rules, but with partly filled pods its fabric can need more racks."""
    if missing := sum(cluster.with_plan(read_plan(upgrade["plan"])).missing_racks.values()):
        caveat = (
            f"Its fabric needs {counted(missing, 'more network rack')} than this allows for, which may lower the gain."
        )
        return {**upgrade, "sentence": f"{upgrade['sentence']} {caveat}", "caveat": caveat}
    return dict(upgrade)


def _review(cluster: PlannedCluster, name_racks: NameRacks) -> dict[str, Any]:
    document, plan = cluster.document, cluster.fleet.plan
    reviewed = jobs.review_problem(document, cluster.fleet.problem, plan)
    if reviewed["faults"]:
        return reviewed
    cluster = cluster.with_plan(plan, name_racks(reviewed))
    if faults := cluster_faults(cluster):
        return reviewed | {"faults": faults, "headline": f"{reviewed['gpus']:,} new GPUs. This draft breaks a rule."}
    keys = describe_cluster(cluster)
    assumptions = [*reviewed["assumptions"], *cluster_assumptions(cluster)]
    switches = (model["name"] for model in keys.get("fabric", {}).get("switch_models", ()))
    notes = [*doubled_notes(cluster), *lineup_notes(cluster), *cluster_notes(keys)]
    notes += [*reviewed["notes"], *switch_estimates(document, switches)]
    return reviewed | keys | {"notes": notes, "assumptions": assumptions}
