"""What stands on the floor today."""

from typing import Any

from django.db import models
from django.db.models import Q

from inventory.models.base import Described, Link, SiteRecord
from inventory.models.columns import amount, count, flag, items, line, meta_of, reference


class Rack(Described):
    hall = reference("Hall", "racks", required=True)
    row = line(required=True)
    number = count(required=True)
    power_kw = amount()
    circuit_peak_kw = amount()
    measured_kw = amount()
    l1_kw = amount()
    l2_kw = amount()
    l3_kw = amount()
    width_positions = count()
    start_on = line()
    retire_on = line()
    weight_kg = amount()
    liquid_share = amount()
    gpus = count()
    movable = flag()
    feeds: "models.ManyToManyField[Any, Any]" = models.ManyToManyField("PowerNode", through="RackFeed")
    airflow_cfm = amount()
    coolant_lpm = amount()
    status = line()
    role = line()
    rack_type = reference("RackType", "racks")
    height_u = amount()
    cabinet_kg = amount()
    starting_unit = count()
    descending_units = flag()
    feeds_needed = count()
    build = line()
    server_profile = line()
    servers = count()
    gpu_cap_watts = amount()
    lineup = line()
    lineup_number = count()
    held_for = line()
    assumed = items()

    # Racks may hold one position at different times.
    Meta = meta_of(
        "racks", models.UniqueConstraint(name="racks_position", fields=("hall", "row", "number", "start_on"))
    )


class RackFeed(Link):
    owner = models.ForeignKey(Rack, models.CASCADE, related_name="+")
    target = reference("PowerNode", "+", required=True)


class ReservedUnits(SiteRecord):
    rack = reference("Rack", "reserved_units", required=True)
    position_u = amount(required=True)
    height_u = amount()
    purpose = models.TextField(blank=True)

    Meta = meta_of("reserved_units")


class Device(Described):
    rack = reference("Rack", "devices")
    device_type = reference("DeviceType", "devices")
    position_u = amount()
    face = line()
    parent = reference("self", "children")
    height_u = amount()
    power_watts = amount()
    weight_kg = amount()
    gpus = count()
    uses_reserved = flag()
    half_width = flag()
    assumed = items()
    status = line()
    role = line()

    Meta = meta_of("devices", housed=Q(rack__isnull=False) | Q(parent__isnull=False))
