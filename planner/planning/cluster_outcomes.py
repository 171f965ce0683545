"""Works out again what is too large to keep in a plan, such as its cables."""

from inventory.sitefile.fields import Document
from inventory.sitefile.geometry import position_centres
from optimizer.cluster.names import RackNames
from optimizer.cluster.outcome import Outcome
from optimizer.cluster.support import document_of
from optimizer.site.hardware import Record
from planner.planning.planned_site import Layout


def rack_names(document: Record, plan: Record) -> RackNames:
    """As in the workbook, in NetBox and once approved."""
    return {rack.place: rack.name for rack in Layout(document, plan).new_racks}


def outcome_of(document: Document, plan: Document) -> Outcome:
    """A stored plan whose devices are numbered through keeps those names: they may be on labels by now."""
    planned = document_of(document, plan)
    names = rack_names(planned, plan) if plan.get("named_by_rack") else None
    return Outcome.read(planned, plan, position_centres(document), names)
