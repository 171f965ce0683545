"""The part of a plan that one approval enters: of a roadmap, its first period with any work."""

from collections import Counter
from typing import NamedTuple

from inventory.sitefile.fields import Document, Record
from optimizer.site.dates import budget_by
from planner.runs.surveys import today


class Part(NamedTuple):
    """`scenario` and `plan` are those of one day."""

    scenario: Record
    plan: Document
    period: str = ""


def part_to_approve(asked: Record, plan: Document) -> Part:
    if not asked.get("periods"):
        # An upgrade enters the inventory as a capacity change, which needs a day.
        return Part({"on": today()} | asked if plan.get("upgrades") else asked, plan)
    busy = {each["period"] for table in ("racks", "upgrades") for each in plan.get(table, ())}
    period = next((each for each in asked["periods"] if each["name"] in busy), asked["periods"][0])
    racks, upgrades = (
        [each | {"period": None} for each in plan.get(table, ()) if each["period"] == period["name"]]
        for table in ("racks", "upgrades")
    )
    in_all, now = (Counter(rack.get("order") for rack in each) for each in (plan["racks"], racks))
    racks = [rack if now[rack.get("order")] == in_all[rack.get("order")] else rack | {"order": None} for rack in racks]
    scenario = {key: value for key, value in asked.items() if key not in ("periods", "end", "budget")}
    # What the scenario demands is due only at its end.
    scenario |= {"builds": [build | {"at_least": 0} for build in asked["builds"]], "on": period["start"]}
    scenario["objective"] = "throughput" if asked.get("choose_caps") else "gpus"
    if (budget := budget_by(asked, period["start"])) is not None:
        scenario["budget"] = budget
    return Part(scenario, {"racks": racks, "moves": plan["moves"], "upgrades": upgrades}, period["name"])
