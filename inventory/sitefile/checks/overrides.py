"""Each what-if override names one figure of the site, and no other names the same."""

from inventory.sitefile.candidate import Candidate
from inventory.sitefile.fields import Record
from inventory.sitefile.overrides import LIMITS, PLACE_FIELDS, subject_of


def check_overrides(candidate: Candidate) -> None:
    seen = set()
    for index, override in candidate.each("overrides", "limit"):
        check_place(candidate, "overrides", index, override)
        _check_value(candidate, index, override)
        if subject_of(override) in seen:
            message = "Another override sets the same figure."
            candidate.report("overrides", index, "limit", message, "Remove one of them.")
        seen.add(subject_of(override))


def check_place(candidate: Candidate, table: str, index: int, override: Record) -> None:
    name, limit = override["limit"], LIMITS[override["limit"]]
    for field in PLACE_FIELDS:
        if field in limit.needs and candidate.lacks(table, index, field):
            candidate.report(table, index, field, f"It is missing, and {name} needs it.", f"Give {field}.")
        elif field in override and field not in (*limit.needs, *limit.takes):
            candidate.report(table, index, field, f"The limit {name} does not use it.", "Leave it out.")
    hall, row = override.get("hall", ""), override.get("row")
    if row and candidate.lacks_row(hall, row):
        candidate.report("overrides", index, "row", f"Hall '{hall}' has no positions in this row.", "Correct the row.")


def _check_value(candidate: Candidate, index: int, override: Record) -> None:
    unit = LIMITS[override["limit"]].unit
    hall = candidate.named("halls").get(override.get("hall", ""))
    if override["limit"] == "hall_stretch_air_kw" and hall and "stretch_positions" not in hall:
        message = "The hall does not say how many neighbours share their air."
        candidate.report("overrides", index, "limit", message, "Give the hall its stretch_positions first.")
    if unit == "GPUs" and override.get("value", 0) % 1:
        candidate.report("overrides", index, "value", "A number of GPUs is whole.", "Round it.")
    if unit == "kg" and not candidate.limits_weight:
        # Weights are only demanded where the inventory limits weight, and an absent one would pass as zero.
        message = "The site has no weight limit, so its weights may be incomplete."
        candidate.report("overrides", index, "limit", message, "Give a row or a position its max_kg first.")
