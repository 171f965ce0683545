"""What the pages show of an answer: its options, with their floors."""

from datetime import date, timedelta
from typing import Any

from django.utils import timezone

from inventory.sitefile.fields import Document, Record
from planner.decisions.requests.forms import HoldForm
from planner.decisions.requests.models import HoldState
from planner.planning import requests
from planner.results import floor_plan
from planner.runs import parts
from planner.runs.models import Run
from planner.runs.slices import hall_slices

HOLD_DAYS = 30


def options_of(run: Run, answer: Document) -> list[Record]:
    """`gpus_lost` compares options across sites, as the least loss leaves all of them together the most."""
    standing = run.holds.filter(state__in=(HoldState.HELD, HoldState.APPROVED)).first()
    shared = {"run": run, "answer": answer, "hold": standing}
    return [
        option | shared | {"number": number, "gpus_lost": answer["gpus_before"] - option["gpus_left"]}
        for number, option in enumerate(answer["options"], 1)
    ]


def with_floors(options: list[Record], refused: HoldForm | None = None) -> list[Record]:
    """And each with its form. `refused` is one that came back."""
    documents = {run: parts.load(run, "input") for run in {option["run"] for option in options}}
    shown = []
    for option in options:
        document, number = documents[option["run"]], option["number"]
        form = HoldForm(initial={"option": number, "until": _usual_end(document["scenario"].get("on"))})
        form = refused if refused and refused.data.get("option") == str(number) else form
        form.auto_id = f"id_{option['run'].pk}_{number}_%s"
        shown.append(option | {"floors": _floors(document, option), "form": form})
    return shown


def _usual_end(need_by: str | None) -> date:
    return max(timezone.localdate() + timedelta(HOLD_DAYS), date.fromisoformat(need_by) if need_by else date.min)


def _floors(document: Document, option: Record) -> list[Document]:
    halls = dict.fromkeys(each["hall"] for each in (*option["racks"], *option["moves"]))
    pieces = hall_slices(document, option)
    asked_for = {rack["build"] for rack in option["racks"] if "build" in rack}
    return [floor_plan.draw(pieces[hall], sorted(asked_for), _marks(option, hall)) for hall in halls]


def _marks(option: Record, hall: str) -> dict[tuple[str, int], floor_plan.Paint]:
    """A requested rack without GPUs would look like the support racks that come with a request."""
    return {
        (rack["row"], rack["number"]): floor_plan.Paint("added", f"New: {rack['support']}", rack["support"])
        for rack in option["racks"]
        if rack["hall"] == hall and "support" in rack and rack.get("order") and not rack.get("lineup")
    }


def summary_of(run: Run, answer: Document) -> dict[str, Any]:
    most = answer["most"]
    return {
        "run": run,
        "answer": answer,
        "scope": requests.SCOPES[answer["order"]["scope"]].lower(),
        "most_title": requests.title_of(answer["order"], count=most["count"]) if most else "",
        "upgrade_where": requests.where(answer["upgrade"]["racks"]) if answer["upgrade"] else [],
    }
