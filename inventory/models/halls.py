"""Halls, and the space in them."""

from typing import Any

from django.db import models

from inventory.models.base import Described, Link, Site, SiteRecord, Stored
from inventory.models.columns import amount, count, flag, items, line, meta_of, reference


class Hall(Described):
    power_kw = amount()
    cooling_kw = amount()
    stretch_positions = count()
    stretch_air_kw = amount()
    x_m = amount()
    y_m = amount()
    rack_width_m = amount()
    rack_depth_m = amount()
    cold_aisle_m = amount()
    hot_aisle_m = amount()
    row_pitch_m = amount()
    assumed = items()

    Meta = meta_of("halls")


class Row(Described):
    hall = reference("Hall", "rows", required=True)
    max_kg = amount()
    x_m = amount()
    y_m = amount()
    facing = line()

    Meta = meta_of("rows")


class PositionRun(Stored):
    site = models.ForeignKey(Site, models.CASCADE)
    hall = reference("Hall", "positions", required=True)
    row = line(required=True)
    first = count(required=True)
    last = count()
    feeds: "models.ManyToManyField[Any, Any]" = models.ManyToManyField("PowerNode", through="PositionFeed")
    air_zone = reference("CoolingZone", "air_positions")
    liquid_zone = reference("CoolingZone", "liquid_positions")
    pod = reference("Pod", "positions")
    max_kw = amount()
    max_kg = amount()
    max_air_kw = amount()
    blocked = flag()
    ready_on = line()
    x_m = amount()
    y_m = amount()
    width_m = amount()
    depth_m = amount()
    cabinet = line()
    cabinet_u = amount()
    cabinet_max_kg = amount()
    assumed = items()

    Meta = meta_of("positions")

    def __str__(self) -> str:
        return f"{self.hall} / {self.row} / {self.first}"


class PositionFeed(Link):
    owner = models.ForeignKey(PositionRun, models.CASCADE, related_name="+")
    target = reference("PowerNode", "+", required=True)


class Obstacle(Described):
    hall = reference("Hall", "obstacles", required=True)
    x_m = amount(required=True)
    y_m = amount(required=True)
    width_m = amount(required=True)
    depth_m = amount(required=True)

    Meta = meta_of("obstacles")


class Reservation(SiteRecord):
    purpose = models.TextField(blank=True)
    hall = reference("Hall", "reservations")
    row = line()
    first = count()
    last = count()
    power_node = reference("PowerNode", "reservations")
    cooling_zone = reference("CoolingZone", "reservations")
    power_kw = amount()
    weight_kg = amount()

    Meta = meta_of("reservations")
