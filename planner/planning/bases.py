"""A plan on the measured basis, set against what the racks state: its `measured`. Needs no Django."""

from collections.abc import Iterator

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.overrides import retirement_sentences
from inventory.sitefile.schema import SCENARIO
from optimizer.site import words
from planner.planning.questions import STATUSES_WITH_A_PLAN, seeks_gpus

# Of a run's time, for the plan on the stated basis.
STATED_SHARE = 0.15


def is_measured(document: Document) -> bool:
    return any("stated_kw" in rack for rack in document.get("racks", ()))


def on_stated_basis(document: Document) -> Document:
    racks = [
        {field: value for field, value in rack.items() if field != "stated_kw"} | {"power_kw": rack["stated_kw"]}
        if "stated_kw" in rack
        else rack
        for rack in document["racks"]
    ]
    stated = document | {"racks": racks, "scenario": document["scenario"] | {"existing_load": "stated"}}
    return {key: value for key, value in stated.items() if key != "coincidence"}


def with_basis(document: Document, plan: Document, stated: Document | None = None) -> Document:
    """`stated` is the plan on the stated basis, where one was made."""
    told = retirement_sentences(document.get("scenario", {}))
    if not is_measured(document):
        if document.get("scenario", {}).get("existing_load") == "measured":
            plan = plan | {"notes": [*plan["notes"], "No rack has a measurement, so each counts at what it states."]}
        return plan | {"assumptions": [*told, *plan["assumptions"]]}
    is_valid = plan["status"] in STATUSES_WITH_A_PLAN and not plan.get("faults")
    exceeded = _over_at_nameplate(document, plan) if is_valid else None
    found = {
        "stated_gpus": stated["gpus"] if stated and stated["status"] in STATUSES_WITH_A_PLAN else None,
        "stated_status": stated and stated["status"],
        "basis": _basis(document),
        "sentences": [*_both_bases(plan, stated), *_at_nameplate(exceeded)],
        "warnings": document.get("coincidence", {}).get("warnings", []),
        "over_at_nameplate": exceeded,
    }
    told += [found["basis"], *found["sentences"], *found["warnings"]]
    return plan | {"measured": found, "assumptions": [*told, *plan["assumptions"]]}


def _basis(document: Document) -> str:
    racks, factor = document["racks"], SCENARIO.value(document["scenario"], "measured_factor")
    text = (
        f"{sum('stated_kw' in rack for rack in racks):,} of {words.counted(len(racks), 'existing rack')} count at "
        f"{factor:g} times their measured peak, up to what they state."
    )
    if found := document.get("coincidence"):
        text += (
            f" Shared limits count the highest 15-minute demand that {words.counted(found['racks'], 'rack')} had "
            f"together from {found['first']} to {found['last']}, times that factor. Racks that may move, or that have "
            "a date, count at their own peak."
        )
    return text


def _both_bases(plan: Document, stated: Document | None) -> Iterator[str]:
    if stated is None:
        return
    if stated["status"] not in STATUSES_WITH_A_PLAN:
        ending = "the scenario cannot be met" if stated["status"] == "infeasible" else "no plan was found in the time"
        yield f"On stated load, {ending}."
        return
    text = f"{words.counted(stated['gpus'], 'new GPU')} on stated load"
    if plan["status"] in STATUSES_WITH_A_PLAN:
        text = f"{plan['gpus']:,} new GPUs on measured load, against {stated['gpus']:,} on stated load"
    if stated["status"] != "optimal":
        bound = stated["bound"] if seeks_gpus(stated) else None
        text += ", from a shorter search that " + (f"did not rule out {bound:,}" if bound else "proved no best")
    yield f"{text}."


def _at_nameplate(exceeded: list[Record] | None) -> Iterator[str]:
    if exceeded is not None:
        outcome = words.counted(len(exceeded), "limit") if exceeded else "no limit"
        yield f"If every rack drew its nameplate, {outcome} would be exceeded."


def _over_at_nameplate(document: Document, plan: Document) -> list[Record]:
    from optimizer.report.nameplate import exceeded
    from optimizer.site.reading import read_plan, read_problem

    stated = on_stated_basis(document)
    return exceeded(read_problem(stated | {"scenario": stated["scenario"] | {"draw": "peak"}}), read_plan(plan))
