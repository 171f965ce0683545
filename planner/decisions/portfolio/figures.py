"""The portfolio as records, for the page, the workbook and the REST API alike."""

from collections.abc import Iterable

from django.db.models import OuterRef, Subquery

from inventory.models import Site
from inventory.sitefile.fields import Record
from planner.accounts.access import Visitor, visible
from planner.decisions.portfolio import refreshing
from planner.planning.questions import STATUSES_WITH_A_PLAN
from planner.planning.room import title_of
from planner.runs import parts
from planner.runs.models import Kind, Run, State

MEASURES = {"power": "Power", "air": "Air cooling", "liquid": "Liquid cooling"}
PARTS = {"usable": "Usable", "in_use": "In use", "planned": "Planned", "held": "Held", "free": "Free"}
BASIS = (
    "Today, after the worst single power failure and with spare cooling units off, at stated load and before any "
    "scenario's margins. Usable is what is taken plus what is free. Held includes reservations. A limit that halls "
    "share counts in full for each hall's free kW, and once for the site's. More racks are those of one checked plan "
    "that fills the site with this kind of rack alone, without support racks."
)


def portfolio(user: Visitor, kind: Record) -> Record:
    plans = Run.objects.filter(kind=Kind.PLAN, state=State.DONE, status__in=STATUSES_WITH_A_PLAN, is_what_if=False)
    of_site = plans.filter(site=OuterRef("pk")).values("pk")
    sites = list(
        visible(user, Site.objects.order_by("name", "pk"), "pk").annotate(
            plan_id=Subquery(of_site[:1]), roadmap_id=Subquery(of_site.filter(runs_out__has_key="sentence")[:1])
        )
    )
    runs = parts.with_qualified(plans).in_bulk([pk for site in sites for pk in (site.plan_id, site.roadmap_id) if pk])
    rooms, records = refreshing.rooms_of(sites, kind), []
    for site in sites:
        room, plan, roadmap = rooms.get(site.pk), runs.get(site.plan_id), runs.get(site.roadmap_id)
        record = {"id": site.pk, "name": site.name, "synthetic": bool(site.synthetic), "halls": []}
        record |= {"stale": not refreshing.is_fresh(room, site), "refreshed": room and room.refreshed}
        record["plan"] = plan and _about(plan, site) | {"gpus": plan.gpus, "on_assumptions": plan.qualified}
        record["runs_out"] = roadmap and _about(roadmap, site) | roadmap.runs_out
        records.append(record | ((room and room.figures) or {}))
    return {"rack": kind | {"title": title_of(kind)}, "basis": BASIS, "totals": _totals(records), "sites": records}


def _about(run: Run, site: Site) -> Record:
    return {"run": run.pk, "scenario": run.scenario_name, "site_has_changed": run.site_revision != site.revision}


def _totals(sites: list[Record]) -> Record:
    """Each is of the sites where it is known. `lacking` counts the others, so that no unknown passes for zero."""
    totals: Record = {"stale": sum(site["stale"] for site in sites), "lacking": {}}
    for key in ("free_positions", "more_racks"):
        totals[key], totals["lacking"][key] = _sum(site.get(key) for site in sites)
    for measure in MEASURES:
        sums = {part: _sum(site.get(measure, {}).get(part) for site in sites) for part in PARTS}
        totals[measure] = {part: total for part, (total, _) in sums.items()}
        totals["lacking"][measure] = sums["free"][1]
    return totals


def _sum(figures: Iterable[float | None]) -> tuple[float | None, int]:
    every = list(figures)
    known = [each for each in every if each is not None]
    return round(sum(known), 3) if known else None, len(every) - len(known)
