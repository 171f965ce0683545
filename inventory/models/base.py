"""The site, and what all of its records share."""

from django.db import models

from inventory.models.columns import amount, count, flag, items, line


class Site(models.Model):
    """`revision` rises with every change to the site's inventory, so it keys caches and shows a plan to be stale."""

    name = line(required=True)
    description = models.TextField(blank=True)
    synthetic = flag()
    altitude_m = amount()
    default_device_watts = amount()
    default_device_kg = amount()
    rack_volts = amount()
    currency = line()
    tariff_per_kwh = amount()
    pue = amount()
    utilisation = amount()
    maintenance_per_server = amount()
    co2_kg_per_kwh = amount()
    discount_rate = amount()
    life_years = count()
    caveats = items()
    external_id = line()
    extra = models.JSONField(null=True, blank=True)
    revision = models.PositiveBigIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)
    updated = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ("name", "id")
        constraints = [models.CheckConstraint(name="site_name", condition=~models.Q(name=""))]

    def __str__(self) -> str:
        return self.name


class Stored(models.Model):
    """A record of a table. `ordinal` keeps the table's order, and `extra` the record's x_ fields."""

    ordinal = models.IntegerField()
    extra = models.JSONField(null=True, blank=True)

    class Meta:
        abstract = True


class Named(Stored):
    name = line(required=True)
    external_id = line()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name


class SiteRecord(Named):
    site = models.ForeignKey(Site, models.CASCADE)

    class Meta:
        abstract = True


class Described(SiteRecord):
    description = models.TextField(blank=True)

    class Meta:
        abstract = True


class Link(models.Model):
    """One item of a list of names. Each model adds `owner` and `target`."""

    ordinal = models.IntegerField()

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(name="%(class)s_once", fields=("owner", "target"))]
