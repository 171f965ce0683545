"""The layout's tables. One more line here gives one more sheet and one more CSV download."""

from collections.abc import Callable
from typing import NamedTuple

from planner.exports import circuit_tables as circuits
from planner.exports import cluster_tables as cluster
from planner.exports import coolant_tables as coolant
from planner.exports import cost_tables as costs
from planner.exports import explanations, materials, nameplate, schedules, studies, summary, work_lists
from planner.exports import roadmap_tables as over_time
from planner.exports.table import Table
from planner.planning.planned_site import Layout


class Entry(NamedTuple):
    title: str
    purpose: str
    build: Callable[[Layout], Table]
    needs: str | None = None  # The key of the plan, or "day", without which the table is empty.
    is_sheet: bool = True
    build_sheet: Callable[[Layout], Table] | None = None  # If the sheet holds less than the CSV file.


TABLES = {
    "summary": Entry("Summary", "The figures and their assumptions.", summary.summary_table, is_sheet=False),
    "roadmap": Entry("Roadmap", "Demand, GPUs and capacity in each period.", over_time.roadmap, "periods"),
    "work": Entry("Work by period", "What to do for each period, a page each.", over_time.work, "periods"),
    "racks": Entry("Racks", "Every rack once the plan is carried out.", work_lists.rack_list),
    "connections": Entry("Feeds and cooling", "What each rack is connected to.", work_lists.connections),
    "equipment": Entry("Equipment", "Each item of each new GPU rack, with its units.", work_lists.equipment),
    "moves": Entry("Moves", "Racks to move, in any order, before the new ones go in.", work_lists.moves),
    "cabinets": Entry("Cabinets to replace", "Empty cabinets to take out.", work_lists.cabinets, "replaced_cabinets"),
    "materials": Entry("Bill of materials", "What to order.", materials.bill_of_materials),
    "materials-by-hall": Entry("Materials by hall", "What to deliver where.", materials.materials_by_hall),
    "order-dates": Entry("Order dates", "What to order by when.", costs.orders, "day"),
    "costs": Entry(costs.TOTALS, "The totals, as formulas of the next three sheets.", costs.totals),
    "capital": Entry(costs.CAPITAL, "Each item with its price, which you may change.", costs.capital),
    "cash-flow": Entry(costs.CASH, "Capital, energy and maintenance in each period.", costs.cash_flow),
    "cost-rates": Entry(costs.RATES, "Tariff, PUE and the other rates, which you may change.", costs.rates),
    "power": Entry("Power schedule", "Each node's load, normally and in its worst failure.", schedules.power_schedule),
    "circuits": Entry("Circuit schedule", "Each new cord: source, breaker, plug, amps.", circuits.circuit_schedule),
    "phase-plans": Entry("Phase plans", "Which server goes on which phase of a PDU.", circuits.phase_plans),
    "phases": Entry("Circuit phases", "Amps on each phase of each three-phase circuit.", circuits.circuit_phases),
    "cooling": Entry("Cooling schedule", "Each zone's load, with its spare units off.", schedules.cooling_schedule),
    "loops": Entry("Coolant loops", "Each loop's flow and return temperature.", coolant.loop_coolant),
    "coolant": Entry("Coolant by rack", "Each rack's flow and return temperature.", coolant.rack_coolant),
    "other-limits": Entry("Other limits", schedules.OTHER_LIMITS, schedules.other_limits),
    "halls": Entry("Halls", "Totals for each hall.", summary.hall_totals),
    "assumed": Entry("Assumed figures", "Each figure that is a guess, and why.", explanations.assumed, "rests_on"),
    "next-server": Entry("Next server", "The limits that stop one more server.", explanations.next_server),
    "empty-positions": Entry("Empty positions", "Why each empty position is empty.", explanations.empty_positions),
    "stranded": Entry("Stranded capacity", "What is left over, and why it cannot be used.", explanations.stranded),
    "orders": Entry("Orders", "Which orders were placed.", explanations.orders, "orders"),
    "advice": Entry("Upgrade advice", "The upgrades that buy the most GPUs.", studies.advice, "advice"),
    "target": Entry("Target", "The upgrades that reach the target.", studies.target, "target"),
    "retire": Entry("Retirements", "The racks whose retirement buys the most.", studies.retirements, "retire"),
    "slips": Entry("If it slips", "GPUs in each period if things come late.", over_time.slips, "slips"),
    "late-racks": Entry("Late racks", "The racks that are then late.", over_time.late_racks, "slips"),
    "nameplate": Entry("At nameplate", "Limits exceeded if all racks drew it.", nameplate.exceeded, "measured"),
    "caps": Entry("Power caps", "GPUs and throughput at each GPU power cap.", studies.caps, "caps"),
    "cluster": Entry("Cluster", "Fabric, storage and failures in figures.", cluster.overview, "failures"),
    "cluster-settings": Entry("Cluster settings", "What those figures assume.", cluster.settings, "failures"),
    "fabrics": Entry("Fabric comparison", "InfiniBand against RoCE on this site.", cluster.comparison, "fabrics"),
    "cluster-materials": Entry("Cluster materials", "Switches, optics, cables, storage.", cluster.materials, "fabric"),
    "cluster-equipment": Entry("Switches and storage", "Each, with its rack and units.", cluster.equipment, "fabric"),
    "cable-runs": Entry("Cable runs", "Lengths and media between the tiers.", cluster.cable_runs, "fabric"),
    "hall-distances": Entry("Hall distances", "Round-trip times between halls.", cluster.hall_distances, "fabric"),
    "cables": Entry("Cables", "From port to port.", cluster.cables, "fabric", build_sheet=cluster.cable_sheet),
    "failure-modes": Entry("Failure modes", "Rates and repair times.", cluster.failure_modes, "failures"),
    "goodput": Entry("Goodput", "The share of time that trains, by job size.", cluster.goodput, "failures"),
    "blast-radius": Entry("Blast radius", "GPUs lost if one thing fails.", cluster.blast_radius, "failures"),
    "jobs": Entry("Jobs", "Memory, placement and days to train.", cluster.jobs, "jobs"),
    "hosts": Entry("Hosts", "Each server's host name, rack and job.", cluster.hosts, "failures"),
    "replay": Entry("Replay", "Utilisation, waits and finishes, with ranges.", cluster.replay, "replay"),
}
