"""Checks a run's plan against the inventory as it is now: by the run's own rules, without its what-if figures."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from inventory.models import Site
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.sizing import too_wide
from inventory.sitefile.validation import validate
from planner.planning import answering, questions
from planner.planning.naming import place_of
from planner.sites.readings.store import resolved
from planner.ui.wording import in_words


@dataclass(frozen=True)
class Review:
    """With no faults, `document` is today's planning document and `plan` has its figures from that."""

    faults: list[str]
    document: Document = field(default_factory=dict)
    plan: Document = field(default_factory=dict)
    period: str = ""  # of a roadmap, which `plan` is then a part of

    @property
    def assumptions(self) -> list[str]:
        return self.plan.get("rests_on", {}).get("sentences", [])

    @property
    def digest(self) -> str:
        """Stands for the assumptions, so that an acknowledgement counts only for those that were shown."""
        return hashlib.sha256(json.dumps(self.assumptions).encode()).hexdigest()


def review(site: Site, inventory: Document, asked: Record, plan: Document) -> Review:
    """`asked` is the run's scenario, with the supply that is left of it."""
    from optimizer.jobs import Unplannable

    # The plan holds the pinned racks itself.
    scenario = {key: value for key, value in asked.items() if key not in ("overrides", "retirements", "pins")}
    try:
        document = questions.planning_document(validate(inventory | {"scenario": scenario}), partial(resolved, site))
        reviewed = answering.review(document, plan)
    except InvalidSite as error:
        return Review(list(map(in_words, error.problems)))
    except Unplannable as error:
        return Review(str(error).splitlines())
    return Review(
        [*_moved_meanwhile(inventory, plan), *reviewed.pop("faults"), *too_wide(document, plan["racks"])],
        document,
        reviewed,
    )


def _moved_meanwhile(inventory: Document, plan: Document) -> Iterator[str]:
    places = {rack["name"]: place_of(rack) for rack in inventory.get("racks", ())}
    for move in plan["moves"]:
        origin = place_of(move["from"])
        if places.get(move["rack"], origin) != origin:
            yield f"Rack {move['rack']} no longer stands at {origin}, from where the plan moves it."
