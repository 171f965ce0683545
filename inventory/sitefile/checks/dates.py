"""Dates are in order, capacity changes and upgrades name one limit each, and a budget has every price."""

from inventory.sitefile.candidate import Candidate
from inventory.sitefile.checks.overrides import check_place
from inventory.sitefile.fields import Record
from inventory.sitefile.overrides import LIMITS, subject_of

OBJECTIVES_OVER_TIME = ("gpus", "throughput", "cost")


def check_dates(candidate: Candidate) -> None:
    for index, rack in candidate.each("racks"):
        if rack.get("retire_on", "never") <= rack.get("start_on", ""):
            candidate.report("racks", index, "retire_on", "It is not after start_on.", "Correct one of the two.")
        if rack.get("movable") and ("start_on" in rack or "retire_on" in rack):
            candidate.report(
                "racks", index, "movable", "A rack with a date cannot move.", "Leave one or the other out."
            )
    if any(site["pue"] < 1 for _, site in candidate.each("site", "pue")):
        candidate.report("site", 0, "pue", "No site uses less power than its racks do.", "Give 1 or more, such as 1.3.")
    seen = set()
    for index, change in candidate.each("capacity_changes", "limit", "date"):
        _check_limit(candidate, "capacity_changes", index, change)
        if (subject := (change["date"], subject_of(change))) in seen:
            message = "Another change sets the same figure on that day."
            candidate.report("capacity_changes", index, "date", message, "Remove one of them.")
        seen.add(subject)


def check_roadmap(candidate: Candidate) -> None:
    scenario = candidate.tables["scenario"][0]
    for index, upgrade in candidate.each("upgrades", "limit"):
        _check_limit(candidate, "upgrades", index, upgrade)
    if candidate.tables["periods"]:
        _check_periods(candidate, scenario)
    elif "end" in scenario:
        candidate.report("scenario", 0, "end", "The scenario has no periods.", "Add periods, or leave it out.")
    if "budget" in scenario or scenario.get("objective") == "cost" or any(candidate.each("periods", "budget")):
        _check_prices(candidate)


def _check_limit(candidate: Candidate, table: str, index: int, record: Record) -> None:
    check_place(candidate, table, index, record)
    limit = LIMITS[record["limit"]]
    owner = candidate.named(limit.table).get(record.get(limit.needs[0], ""))
    # Nodes and zones always have a capacity. A change may set a first limit, but airflow must be known from the start.
    may_be_absent = limit.field in ("capacity_kw", "failover_kw") or (table != "upgrades" and limit.unit != "CFM")
    if owner and limit.field not in owner and not may_be_absent:
        message = f"'{owner['name']}' has no {limit.field} yet."
        candidate.report(table, index, "limit", message, f"Give it today's {limit.field} first.")


def _check_periods(candidate: Candidate, scenario: Record) -> None:
    before, has_budgets = "", any(candidate.each("periods", "budget"))
    for index, period in candidate.each("periods", "start"):
        if period["start"] <= before:
            message = f"It is not after the period before, which starts on {before}."
            candidate.report("periods", index, "start", message, "List the periods in order.")
        if has_budgets and candidate.lacks("periods", index, "budget"):
            candidate.report("periods", index, "budget", "Another period has one.", "Give it one too, if only 0.")
        before = max(before, period["start"])
    if candidate.lacks("scenario", 0, "end"):
        candidate.report("scenario", 0, "end", "The periods need it.", "Give the day after the last period.")
    elif scenario.get("end", "never") <= before:
        candidate.report("scenario", 0, "end", f"The last period starts on {before}.", "Give a later day.")
    if "on" in scenario:
        candidate.report("scenario", 0, "on", "The periods say when racks arrive.", "Leave it out.")
    if scenario.get("objective", "gpus") not in OBJECTIVES_OVER_TIME:
        remedy = f"Use one of: {', '.join(OBJECTIVES_OVER_TIME)}."
        candidate.report("scenario", 0, "objective", "It cannot be planned over periods.", remedy)


def _check_prices(candidate: Candidate) -> None:
    message = "The scenario counts money, and an unknown price is never taken as zero."
    for index, build in candidate.each("builds"):
        for table, field in (("server_profiles", "server_profile"), ("rack_types", "rack_type")):
            record = candidate.named(table).get(build.get(field, ""))
            if record and "price" not in record:
                candidate.report("builds", index, field, message, f"Give '{record['name']}' its price.")
    for index, _ in candidate.each("support"):
        if candidate.lacks("support", index, "price"):
            candidate.report("support", index, "price", message, "Give the price of one rack.")
