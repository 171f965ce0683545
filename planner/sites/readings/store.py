"""Keeps a site's readings, with each rack's `measured_kw` in step, and plans with them."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

from django.db.models import F, QuerySet

from inventory.files.asking import counted, listed
from inventory.files.model import refuse
from inventory.models import Site
from inventory.readings.demand import Demand, date_of
from inventory.sitefile.fields import Document
from inventory.sitefile.values import whole_if_can
from planner.history import log
from planner.history.models import Kind
from planner.planning.metered import counts_measured, doubts, resolve_metered
from planner.sites.changes import Changeset, locked
from planner.sites.readings.models import RackReadings

if TYPE_CHECKING:
    from inventory.readings.reading import Metered

ROWS_AT_ONCE = 50


def rows_of(site: Site) -> QuerySet[RackReadings]:
    return RackReadings.objects.filter(site=site)


def demands(site: Site, racks: Collection[str] | None = None) -> dict[str, Demand]:
    rows = rows_of(site) if racks is None else rows_of(site).filter(rack__name__in=racks)
    return {name: Demand.unpacked(data) for name, data in rows.values_list("rack__name", "packed")}


def resolved(site: Site, document: Document) -> Document:
    """`resolve` for a stored site: on the measured basis, with what its readings show."""
    if not counts_measured(document):
        return resolve_metered(document, {})
    coarse = set(rows_of(site).filter(is_coarse=True).values_list("rack__name", flat=True))
    return resolve_metered(document, demands(site), coarse)


def summary(site: Site) -> dict[str, Any]:
    fields = "peak_kw", "first", "last", "days_read", "is_coarse"
    racks = list(rows_of(site).order_by("rack_id").values(*fields, name=F("rack__name")))
    coarse = [rack["name"] for rack in racks if rack["is_coarse"]]
    return {
        "first": min((rack["first"] for rack in racks), default=None),
        "last": max((rack["last"] for rack in racks), default=None),
        "warnings": doubts({rack["name"]: rack["days_read"] for rack in racks}, coarse),
        "racks": racks,
    }


def check_clocks(site: Site, found: "Metered") -> None:
    """Raises InvalidSite if these readings cannot join those that are kept."""
    if rows_of(site).exclude(in_utc=found.in_utc).exists():
        zoned, other = ("These", "those kept") if found.in_utc else ("The kept", "these")
        message = f"{zoned} readings state their time zone and {other} do not, so they cannot be lined up."
        refuse(", ".join(found.files), message, "Replace the kept readings, or export them all alike.")


def packed(site: Site, found: "Metered", *, replace: bool) -> dict[str, RackReadings]:
    """Unsaved rows. This takes long, so it comes before the transaction."""
    earlier = {} if replace else demands(site, found.demands.keys())
    coarse = set() if replace else set(rows_of(site).filter(is_coarse=True).values_list("rack__name", flat=True))
    rows = {}
    for name, new in found.demands.items():
        demand = earlier.pop(name).followed_by(new) if name in earlier else new
        rows[name] = RackReadings(
            site=site,
            packed=demand.packed(),
            peak_kw=demand.peak_kw,
            first=date_of(demand.days[0]),
            last=date_of(demand.days[-1]),
            days_read=demand.days_read,
            is_coarse=name in found.coarse or name in coarse,
            in_utc=found.in_utc,
        )
    return rows


def save(
    site: Site, rows: dict[str, RackReadings], lead: str, *, replace: bool, revision: int | None = None
) -> list[str]:
    """With `replace`, no other readings stay. Returns what the user should know. Raises StaleSite."""
    with locked(site, revision) as current:
        changeset = Changeset(current)
        entries = {entry.record["name"]: entry for entry in changeset.inventory.entries["racks"]}
        old = rows_of(site) if replace else rows_of(site).filter(rack__name__in=rows.keys())
        was = dict(old.values_list("rack__name", "peak_kw"))
        higher = []
        for name in was.keys() | rows.keys():
            # A figure that no readings gave is somebody's record of an earlier peak.
            own = kw if (kw := entries[name].record.get("measured_kw")) != was.get(name) else None
            peak = whole_if_can(rows[name].peak_kw) if name in rows else None
            higher += [name] if own and peak and own > peak else []
            entries[name].record = entries[name].record | {"measured_kw": max(filter(None, (own, peak)), default=own)}
        changeset.check()
        if changeset.inventory.is_dirty:
            changeset.save(kind=Kind.IMPORT, lead=lead)
        else:
            log.record(Kind.IMPORT, lead, site=current)
            Site.objects.filter(pk=site.pk).update(revision=F("revision") + 1)
        old.only("pk").delete()
        for name, row in rows.items():
            row.rack_id = entries[name].pk or 0
        RackReadings.objects.bulk_create(rows.values(), batch_size=ROWS_AT_ONCE)
    return list(_kept_higher(sorted(higher)))


def _kept_higher(names: list[str]) -> Iterator[str]:
    if names:
        yield (
            f"A measured power above the readings' peak is kept for {counted(len(names), 'rack')}: {listed(names)}. "
            "Clear it in the inventory to count the readings instead."
        )


def delete(site: Site) -> None:
    if rows_of(site).exists():
        save(site, {}, "Deleted the meter readings", replace=True)
