"""What a reader must know before trusting a plan: limits not given, loads that reach nothing, and assumptions."""

from collections.abc import Iterator

from optimizer.site import dates, words
from optimizer.site.hardware import ESTIMATED_CFM_PER_KW, ESTIMATED_LPM_PER_KW, Record, thin_air_factor
from optimizer.site.kinds import KINDS
from optimizer.site.phases import imbalance
from optimizer.site.problem import Problem

NAMED_RACKS = 5
_TABLE_ORDER = ("halls", "power_nodes", "cooling_zones", "positions", "rows", "pods")


def not_given(document: Record) -> list[str]:
    sentences = []
    for kind in sorted(
        (kind for kind in KINDS.values() if kind.plural), key=lambda kind: _TABLE_ORDER.index(kind.table)
    ):
        if kind.missed_beside and not any(kind.missed_beside in span for span in document.get("positions", ())):
            continue
        records = document.get(kind.table, ())
        given = sum(kind.field in record for record in records)
        if not given:
            sentences.append(f"No {kind.plural}.")
        elif given < len(records) and kind.table in ("halls", "pods"):
            sentences.append(f"No {kind.plural} for {len(records) - given:,} of {len(records):,} {kind.table}.")
    return sentences


def unconnected_racks(problem: Problem) -> list[str]:
    racks, sentences = problem.racks.values(), []
    for names, lack in (
        ([rack.name for rack in racks if problem.power and not rack.hookup.feeds], "no feeds, so no power node"),
        ([rack.name for rack in racks if problem.zone_paths and not rack.hookup.air_zone], "no air zone, so no zone"),
    ):
        if names:
            listed = ", ".join(names[:NAMED_RACKS]) + (" and others" if len(names) > NAMED_RACKS else "")
            has = "has" if len(names) == 1 else "have"
            sentences.append(f"{words.counted(len(names), 'existing rack')} {has} {lack} carries that load: {listed}.")
    return sentences


def slowed_gpus(slowed: Record | None) -> list[str]:
    if not (slowed and slowed["gpus"]):
        return []
    gpus = words.counted(slowed["gpus"], "GPU")
    return [f"If {slowed['node']} fails, {gpus} slow down until it is repaired. No failure slows more."]


def _has_dates(document: Record) -> bool:
    records = *document.get("racks", ()), *document.get("positions", ())
    return bool(document.get("capacity_changes") or (document.get("scenario") or {}).get("deliveries")) or any(
        field in record for record in records for field in ("start_on", "retire_on", "ready_on")
    )


def missing_day(document: Record) -> list[str]:
    scenario = document.get("scenario") or {}
    waiting = any("ready_on" in upgrade for upgrade in scenario.get("upgrades", ()))
    if dates.first_day(document) or not (waiting or _has_dates(document)):
        return []
    return [
        "The scenario has no day, so it is planned before every date: no rack has retired, and nothing with a date has "
        "arrived or is ready. Give it the day of installation (on)."
    ]


def _basis_and_day(document: Record) -> Iterator[str]:
    scenario, racks = document.get("scenario") or {}, document.get("racks", ())
    if scenario.get("existing_load") == "measured":
        metered, factor = sum("stated_kw" in rack for rack in racks), scenario.get("measured_factor", 1.25)
        yield (
            f"Existing racks with a measurement ({metered:,} of {len(racks):,}) count as {factor:g} times it, up to "
            "what they state and never below it. At their stated draw, limits may be exceeded."
        )
    if day := dates.first_day(document):
        when = (
            f"Racks arrive at the start of their period, from {day}"
            if "periods" in scenario
            else f"Racks arrive on {day}"
        )
        yield f"{when}. Every limit holds on every later day too, with room kept for what is booked."


def assumptions(document: Record, problem: Problem) -> list[str]:
    scenario = problem.scenario
    found = [override["sentence"] for override in (document.get("scenario") or {}).get("overrides", ())] + [
        "New servers are planned at their typical draw. At peak, limits may be exceeded."
        if scenario.draw == "typical"
        else "New servers are planned at their peak draw.",
        "All power becomes heat.",
        *_basis_and_day(document),
    ]
    if problem.circuits and (
        scenario.draw == "typical" or any(r.load.peak != r.load.power for r in problem.racks.values())
    ):
        found.append("Circuits and positions are judged at peak draw all the same.")
    if problem.power:
        survives = "stay up through" if scenario.redundancy else "may go dark in"
        found.append(
            f"New and moved racks {survives} any one power failure. A rack's draw divides equally among its feeds."
        )
        if scenario.throttle_on_failure:
            found.append("GPUs may slow down in a failure, on one live feed. Their whole draw is still planned for.")
    if imbalance(document, problem).normal:
        found.append("A three-phase circuit's load includes the room that its fullest phase takes from the others.")
    if problem.power.common:
        common = sorted(problem.power.common)
        listed = ", ".join(common[:NAMED_RACKS]) + (" and others" if len(common) > NAMED_RACKS else "")
        found.append(f"The failure of a common point is not planned for: {listed}.")
    for margin, kind in ((scenario.power_margin, "power"), (scenario.cooling_margin, "cooling")):
        if margin:
            found.append(f"{float(margin) * 100:g}% of every {kind} limit is held back.")
    if any(key.kind == "airflow" for key in problem.ratings):
        factor = float(thin_air_factor(document.get("altitude_m", 0)))
        estimate = f"{ESTIMATED_CFM_PER_KW} CFM for each kW of heat to air"
        found.append(
            f"Airflow is multiplied by {factor:.2f} for altitude. Where it is not given, it is estimated at {estimate}."
        )
    if any(key.kind == "coolant" for key in problem.ratings):
        estimate = f"{float(ESTIMATED_LPM_PER_KW):g} L/min for each kW of heat to liquid"
        found.append(f"Coolant flow is estimated at {estimate}, unless a rack states it or a curve gives it.")
    for chosen, kind in ((scenario.only_halls, "halls"), (scenario.only_pods, "pods")):
        if chosen:
            found.append(f"Only these {kind} are planned: {', '.join(sorted(chosen))}.")
    return found
