"""What `hallplan plan` prints: a line of progress, then a short summary."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from inventory.sitefile.fields import Document
from inventory.sitefile.overrides import what_ifs
from optimizer.site.words import counted
from planner.planning import wording
from planner.planning.costs.accounts import Accounts
from planner.planning.costs.bill import bill_of, own_prices
from planner.planning.premises.statement import qualifier_of
from planner.planning.questions import STATUSES_WITH_A_PLAN, seeks_gpus

SHOWN = 3
WIDTH = 100
STUDY_TITLES = {"advice": "Upgrade advice", "target": "Reaching the target", "caps": "Power caps"}
STUDY_TITLES |= {"retire": "Retirements", "fabrics": "InfiniBand or RoCE", "replay": "Replay"}


class ProgressLine:
    """One line on standard error that is written over. Pipes and logs get none."""

    def __init__(self, *, shows_bound: bool = True) -> None:
        self.shows_bound = shows_bound
        self.on_terminal = sys.stderr.isatty()

    def update(self, progress: Any) -> None:
        figures = [f"{progress.seconds:5.1f} s", progress.phase]
        if progress.gpus is not None:
            figures.append(f"best {progress.gpus:,} GPUs")
        if progress.bound is not None and self.shows_bound:
            figures.append(f"at most {progress.bound:,}")
        self.show("  ".join(figures))

    def show(self, text: str) -> None:
        if self.on_terminal:
            width = shutil.get_terminal_size().columns - 1
            print(f"\r{text[:width]:{width}}\r", end="", file=sys.stderr, flush=True)


def summary(document: Document, plan: Document) -> Iterator[str]:
    yield f"{plan['site']}: {plan['headline']}"
    if plan["status"] in STATUSES_WITH_A_PLAN:
        yield from figures(plan)
        yield from section("Over time", over_time(plan), most=None)
        if any(own_prices(document)):  # Whoever gives no price has not asked about money.
            yield from section("Costs", Accounts(bill_of(document, plan), document).remarks, most=None)
    if found := plan.get("rests_on"):
        yield f"  {found['summary']}"
        yield from section("What this rests on", found["sentences"], most=None)
    cluster = [*(plan[part] for part in ("fabric", "storage", "failures") if part in plan), *plan.get("jobs", [])]
    yield from section("Cluster", [part["sentence"] for part in cluster], most=8)
    if measured := plan.get("measured"):
        warnings = [f"Warning: {warning}" for warning in measured["warnings"]]
        yield from section("Measured load", [measured["basis"], *measured["sentences"], *warnings], most=None)
        yield from section("Exceeded at nameplate", list(map(excess, measured["over_at_nameplate"] or ())), most=8)
    yield from section("Not the inventory's figures", what_ifs(document), most=None)
    yield from section("What falls short", plan.get("shortfalls", []))
    yield from section("Overloaded today", plan.get("overloads", []))
    orders = sorted(plan.get("orders", []), key=lambda order: order["placed"])
    unplaced = sum(not order["placed"] for order in orders)
    yield from section("Orders", [order["sentence"] for order in orders], most=max(SHOWN, unplaced))
    yield from section("Cabinets to replace", wording.replaced_cabinets(plan), most=8)
    stops = (stop["sentence"] for stop in plan.get("next_server", []))
    yield from section("What stops the next server", list(dict.fromkeys(stops)))
    halls = sorted(plan.get("stranded", []), key=lambda hall: -(hall["power_kw"] or 0))
    yield from section("Stranded", [line for hall in halls if (line := stranded(hall))])
    yield from section("Notes", plan.get("notes", []), most=8)
    yield from section("Limits not given", textwrap.wrap(" ".join(plan.get("not_given", [])), WIDTH), most=None)
    planned_gpus = plan["gpus"] if plan["status"] in STATUSES_WITH_A_PLAN else None
    for key, title in STUDY_TITLES.items():
        if key in plan:
            yield from section(title, study_lines(plan[key], planned_gpus), most=None)


def figures(plan: Document) -> Iterator[str]:
    totals = plan["summary"]
    bound = "no bound proven" if plan["bound"] is None else f"proven bound {plan['bound']:,}"
    if not seeks_gpus(plan):
        goal = plan["objective"]
        bound = "no bound proven" if goal["bound"] is None else f"proven bound {goal['bound']:,} {goal['unit']}"
    gap = "" if plan["gap"] is None else f", gap {plan['gap'] * 100:.3g}%"
    yield f"  Status  {plan['status']}, {bound}{gap}{', if what is assumed is true' * bool(qualifier_of(plan))}"
    if ending := wording.ending(plan):
        yield f"  Search  {ending}"
    yield f"  Racks   {totals['gpu_racks']:,} GPU, {totals['support_racks']:,} support, {totals['moves']:,} moved"
    yield f"  Power   {totals['new_kw']:,.1f} kW new, at {plan['draw']} draw"
    if dark := plan.get("dark"):
        node = f" ({dark['node']})" if dark["gpus"] else ""
        yield f"  Dark    {dark['gpus']:,} GPUs in the worst power failure{node}"


def over_time(plan: Document) -> list[str]:
    lines = [
        f"{each['name']}: {each['gpus']:,}{f' of {wanted:,}' if (wanted := each['demand_gpus']) else ''} GPUs"
        for each in plan.get("periods", ())
    ]
    return lines + [plan[part]["sentence"] for part in ("runs_out", "in_turn") if part in plan]


def excess(limit: Document) -> str:
    return f"{limit['label']}: {limit['load']:,.1f} of {limit['limit']:,.1f} {limit['unit']}"


def stranded(hall: Document) -> str:
    kinds = wording.stranded_kinds([hall])
    amounts = [f"{round(hall[key], 1):,} kW of {name}" for key, name in kinds.items() if hall[key]]
    amounts += [counted(hall["positions"], "position")] if hall["positions"] else []
    return f"{hall['hall']}: {', '.join(amounts)}. {hall['cause']}" if amounts else ""


def study_lines(study: Document, planned_gpus: int | None) -> list[str]:
    lines = [study["sentence"], wording.base_of(study, planned_gpus)]
    lines += [f"{upgrade['sentence']} {wording.warning(upgrade)}".strip() for upgrade in study.get("upgrades", [])]
    for point in study.get("points", []):
        caps = ", ".join(f"{build} {watts:,.0f} W" for build, watts in point["caps"].items())
        relative = "" if point["relative"] is None else f", throughput {point['relative']:.1%}"
        lines.append(f"{caps or 'No cap'}: {point['gpus']:,} GPUs{relative}{' (best)' if point['best'] else ''}")
    return list(dict.fromkeys(filter(None, lines)))


def section(title: str, lines: Sequence[str], most: int | None = SHOWN) -> Iterator[str]:
    if lines:
        yield f"{title}:"
        yield from (f"  {line}" for line in lines[:most])
        if most and len(lines) > most:
            yield f"  ... and {len(lines) - most:,} more"
