"""Checks a run's plan against the inventory as it is now: by the run's own rules, without its what-if figures."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from inventory.sitefile.fields import Document
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.validation import validate
from optimizer.problem import Place
from planner import solving
from planner.layout.naming import place_of
from planner.whatif.scenarios import scenario_as_asked


@dataclass(frozen=True)
class Review:
    """With no faults, `document` is today's planning document and `plan` has its figures from that."""

    faults: list[str]
    document: Document = field(default_factory=dict)
    plan: Document = field(default_factory=dict)


def review(inventory: Document, asked: Document, plan: Document) -> Review:
    """`asked` is the run's planning document."""
    from optimizer.jobs import Unplannable

    # The plan holds the pinned racks itself.
    scenario = {key: value for key, value in scenario_as_asked(asked).items() if key not in ("overrides", "pins")}
    try:
        document = solving.planning_document(validate(inventory | {"scenario": scenario}))
        reviewed = solving.review(document, plan)
    except (InvalidSite, Unplannable) as error:
        return Review(str(error).splitlines())
    return Review([*_moved_meanwhile(inventory, plan), *reviewed.pop("faults")], document, reviewed)


def _moved_meanwhile(inventory: Document, plan: Document) -> Iterator[str]:
    places = {rack["name"]: place_of(rack) for rack in inventory.get("racks", ())}
    for move in plan["moves"]:
        origin = place_of(move["from"])
        if places.get(move["rack"], origin) != origin:
            yield f"Rack {move['rack']} no longer stands at {Place(*origin)}, from where the plan moves it."
