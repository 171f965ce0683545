"""Brings the approvals of 0.1.0 up to date, from their runs and the site's history.

Their scenarios are not charged: with that version, users lowered the supply themselves.
"""

import json
import zlib
from itertools import groupby
from typing import Any

from django.db import migrations
from django.db.models import F

Record = dict[str, Any]
Steps = list[tuple[str, dict[Any, str]]]


def unpacked(data: bytes) -> Any:
    return json.loads(zlib.decompress(data))


def renames_since(apps: Any, approval: Any) -> Steps:
    """For each event and table in order: the new name of each old one. A row's key has its hall too."""
    batches = apps.get_model("history", "Batch").objects.filter(
        event__site=approval.site_id,
        event__time__gt=approval.approved,
        table__in=("halls", "rows", "power_nodes", "server_profiles"),
    )
    steps = []
    for (_, table), group in groupby(batches.order_by("pk"), lambda batch: (batch.event_id, batch.table)):
        names = {}
        for title, before, after in (change for batch in group for change in unpacked(batch.packed)):
            if before and after and "name" in before and "name" in after:
                hall = title.removesuffix(f" / {after['name']}")
                names[(hall, before["name"]) if table == "rows" else before["name"]] = after["name"]
        steps.append((table, names))
    return steps


def name_now(steps: Steps, table: str, name: str) -> str:
    for renamed, names in steps:
        if renamed == table:
            name = names.get(name, name)
    return name


def place_now(steps: Steps, record: Record) -> Record:
    hall, row = record["hall"], record["row"]
    for table, names in steps:
        if table == "halls":
            hall = names.get(hall, hall)
        elif table == "rows":
            row = names.get((hall, row), row)
    return {"hall": hall, "row": row, "number": record["number"]}


def place_of(rack: Any) -> Record:
    return {"hall": rack.hall.name, "row": rack.row, "number": rack.number}


def part(apps: Any, approval: Any, name: str) -> Record:
    return unpacked(apps.get_model("runs", "Part").objects.get(run=approval.run_id, name=name).data)


def complete_racks(apps: Any, approval: Any, steps: Steps) -> None:
    """An installed plan keeps no link to its racks, so they are known by their place and their GPUs."""
    document, racks = part(apps, approval, "input"), apps.get_model("inventory", "Rack").objects
    profiles = {profile["name"]: profile for profile in document["server_profiles"]}
    builds = {build["name"]: build for build in document["scenario"]["builds"]}
    found = racks.filter(site=approval.site_id, role="gpu", build="").select_related("hall")
    standing = {(*place_of(rack).values(), rack.gpus): rack for rack in found}
    for planned in part(apps, approval, "answer")["racks"]:
        if planned.get("build") and (rack := standing.get((*place_now(steps, planned).values(), planned["gpus"]))):
            profile = profiles[builds[planned["build"]]["server_profile"]]
            racks.filter(pk=rack.pk).update(
                build=planned["build"],
                server_profile=name_now(steps, "server_profiles", profile["name"]),
                servers=planned["servers"],
                gpu_cap_watts=planned.get("gpu_cap_watts"),
                feeds_needed=profile.get("feeds_needed"),
            )


def mend_moves(approval: Any, steps: Steps, installed: list[tuple[Any, list[Record]]]) -> None:
    """`installed` holds the site's installed approvals, each with the places to which it moved or added racks."""
    for row in approval.racks.filter(origin__isnull=False).select_related("rack__hall"):
        origin, rack = row.origin | place_now(steps, row.origin), row.rack
        origin["feeds"] = origin["feeds"] and [name_now(steps, "power_nodes", name) for name in origin["feeds"]]
        came_from = {name: origin[name] for name in ("hall", "row", "number")}
        for other, places in installed:
            if other.closed < approval.approved:
                continue
            if other.pk < approval.pk and came_from in places and origin["status"] == "planned":
                # Installing the earlier plan made the rack active where only this one puts it.
                origin["status"], rack.status = "active", "planned"
                rack.save(update_fields=["status"])
            elif other.pk > approval.pk and place_of(rack) in places:
                # A later plan has taken the rack on, so there is no going back.
                origin |= place_of(rack) | {"feeds": None}
        row.origin = origin
        row.save()


def mend(apps: Any, schema_editor: Any) -> None:
    standing = apps.get_model("approvals", "Approval").objects.exclude(stage="withdrawn").filter(run__isnull=False)
    for site, group in groupby(standing.order_by("site_id", "-pk"), lambda approval: approval.site_id):
        approvals = [(approval, renames_since(apps, approval)) for approval in group]
        installed = []
        for approval, steps in approvals:
            complete_racks(apps, approval, steps)
            if approval.stage == "installed":
                plan = part(apps, approval, "answer")
                installed.append((approval, [place_now(steps, each) for each in (*plan["moves"], *plan["racks"])]))
        for approval, steps in approvals:
            mend_moves(approval, steps, installed)
        apps.get_model("inventory", "Site").objects.filter(pk=site).update(revision=F("revision") + 1)
    # The stored surveys lack the newer checks of data health, and are made again when they are next needed.
    apps.get_model("runs", "Part").objects.filter(run=None).delete()


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0002_charges_and_acknowledgements"),
        ("history", "0001_initial"),
        ("inventory", "0002_assumptions_and_cabinets"),
    ]

    operations = [migrations.RunPython(mend, migrations.RunPython.noop)]
