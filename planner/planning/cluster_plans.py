"""Works out again what is too large to keep in a plan, such as its cables."""

from inventory.sitefile.fields import Document
from inventory.sitefile.geometry import position_centres
from optimizer.cluster.fleet import Fleet
from optimizer.cluster.names import RackNames
from optimizer.cluster.planned import PlannedCluster
from optimizer.cluster.support import document_of
from optimizer.site.hardware import Record
from optimizer.site.reading import read_plan, read_problem
from planner.planning.naming import name_new_racks


def rack_names(document: Record, plan: Record) -> RackNames:
    """As in the workbook, in NetBox and once approved."""
    return dict(name_new_racks(document, plan).items())


def planned_cluster(document: Document, plan: Document) -> PlannedCluster:
    """A stored plan whose devices are numbered through keeps those names: they may be on labels by now."""
    planning = document_of(document, plan)
    names = rack_names(planning, plan) if plan.get("named_by_rack") else None
    fleet = Fleet(planning, read_problem(planning), read_plan(plan), names)
    return PlannedCluster.of(fleet, position_centres(document))
