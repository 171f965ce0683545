"""What serves the floor: power, cooling and network domains."""

from django.db.models import F, Q

from inventory.models.base import Described, SiteRecord
from inventory.models.columns import amount, count, flag, items, line, meta_of, reference


class PowerNode(Described):
    capacity_kw = amount()
    parent = reference("self", "children")
    alternate = reference("self", "alternate_for")
    failover_kw = amount()
    common = flag()
    volts = amount()
    amps = amount()
    phases = count()
    power_factor = amount()
    derating = amount()
    volts_basis = line()
    assumed = items()

    Meta = meta_of(
        "power_nodes",
        rated=Q(capacity_kw__isnull=False) | Q(amps__isnull=False),
        failover=Q(failover_kw__gte=F("capacity_kw")) | Q(amps__isnull=False),
        phases=Q(phases__in=(1, 3)),
    )


class CoolingZone(Described):
    capacity_kw = amount()
    parent = reference("self", "children")
    capacity_cfm = amount()
    capacity_lpm = amount()
    supply_c = amount()
    units = count()
    unit_kw = amount()
    spare_units = count()
    assumed = items()

    Meta = meta_of(
        "cooling_zones",
        rated=Q(capacity_kw__isnull=False) | Q(units__isnull=False, unit_kw__isnull=False),
        spares=Q(spare_units__lt=F("units")),
    )


class Pod(Described):
    max_gpus = count()

    Meta = meta_of("pods")


class CapacityChange(SiteRecord):
    date = line(required=True)
    limit = line(required=True)
    hall = reference("Hall", "capacity_changes")
    power_node = reference("PowerNode", "capacity_changes")
    cooling_zone = reference("CoolingZone", "capacity_changes")
    value = amount(required=True)

    Meta = meta_of("capacity_changes")
