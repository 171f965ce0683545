"""Each what-if override names one figure of the site, and no other names the same."""

from inventory.sitefile.candidate import Draft
from inventory.sitefile.fields import Record
from inventory.sitefile.overrides import LIMITS, PLACE_FIELDS, subject_of


def check_overrides(draft: Draft) -> None:
    seen = set()
    for index, override in draft.each("overrides", "limit"):
        _check_place(draft, index, override)
        _check_value(draft, index, override)
        if subject_of(override) in seen:
            draft.report("overrides", index, "limit", "Another override sets the same figure.", "Remove one of them.")
        seen.add(subject_of(override))


def _check_place(draft: Draft, index: int, override: Record) -> None:
    name, limit = override["limit"], LIMITS[override["limit"]]
    for field in PLACE_FIELDS:
        if field in limit.needs and draft.lacks("overrides", index, field):
            draft.report("overrides", index, field, f"It is missing, and {name} needs it.", f"Give {field}.")
        elif field in override and field not in (*limit.needs, *limit.takes):
            draft.report("overrides", index, field, f"The limit {name} does not use it.", "Leave it out.")
    hall, row = override.get("hall", ""), override.get("row")
    if row and hall in draft.named("halls") and (hall, row) not in draft.runs.rows and not draft.doubts_row(hall, row):
        draft.report("overrides", index, "row", f"Hall '{hall}' has no positions in this row.", "Correct the row.")


def _check_value(draft: Draft, index: int, override: Record) -> None:
    unit = LIMITS[override["limit"]].unit
    if unit == "GPUs" and override.get("value", 0) % 1:
        draft.report("overrides", index, "value", "A number of GPUs is whole.", "Round it.")
    if unit == "kg" and not draft.limits_weight:
        # Weights are only demanded where the inventory limits weight, and an absent one would pass as zero.
        message = "The site has no weight limit, so its weights may be incomplete."
        draft.report("overrides", index, "limit", message, "Give a row or a position its max_kg first.")
