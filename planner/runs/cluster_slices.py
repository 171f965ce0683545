"""The pieces of a plan's cluster that grow with its racks, kept apart so that other pages need not load them."""

from typing import Any

from inventory.sitefile.fields import Document, Record

GROWING = ("racks", "blast_radius")


def cluster_slices(plan: Document) -> dict[str, Any]:
    """`blast-radius`, `cluster-racks` and `job-racks`. All are there, or none is."""
    if "failures" not in plan:
        return {}
    return {
        "blast-radius": plan["failures"]["blast_radius"],
        "cluster-racks": {key: plan[key]["racks"] for key in ("fabric", "storage") if key in plan},
        "job-racks": [job.get("racks", []) for job in plan.get("jobs", ())],
    }


def cluster_overview(plan: Document) -> Document:
    sections: Document = {key: _brief(plan[key]) for key in ("fabric", "storage", "failures") if key in plan}
    return sections | ({"jobs": [_brief(job) for job in plan["jobs"]]} if "jobs" in plan else {})


def _brief(record: Record) -> Record:
    return {key: value for key, value in record.items() if key not in GROWING}
