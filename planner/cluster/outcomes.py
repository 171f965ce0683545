"""Works out again what is too large to keep in a plan, such as its cables."""

from inventory.sitefile.fields import Document
from inventory.sitefile.geometry import position_centres
from optimizer.cluster.outcome import Outcome
from optimizer.cluster.support import document_of


def outcome_of(document: Document, plan: Document) -> Outcome:
    return Outcome.read(document_of(document, plan), plan, position_centres(document))
