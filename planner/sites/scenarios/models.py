"""The questions that are asked of a site. Only planner.sites.changes writes them."""

from django.db import models
from django.db.models import F, Q

from inventory.models.base import Link, Named, Site, Stored
from inventory.models.columns import amount, constraints_of, count, flag, line, reference
from inventory.sitefile.schema import SCENARIO, SCENARIO_TABLES

ONE_KIND = (
    Q(build__isnull=False, support__isnull=True, lineup="")
    | Q(build__isnull=True, support__isnull=False, lineup="")
    | (Q(build__isnull=True, support__isnull=True) & ~Q(lineup=""))
)


class Scenario(models.Model):
    """`extra` holds the x_ fields and the cluster's settings. `revision` rises with every change to the scenario."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="scenarios")
    name = line(required=True)
    # A scenario that came without a name has the default one, and is exported without it again.
    name_given = models.BooleanField(default=True)
    redundancy = flag()
    power_margin = amount()
    cooling_margin = amount()
    uniform_pods = flag()
    block_gpus = count()
    max_moves = count()
    replace_cabinets = flag()
    objective = line()
    target_gpus = count()
    throttle_on_failure = flag()
    existing_load = line()
    measured_factor = amount()
    on = line()
    end = line()
    budget = amount()
    draw = line()
    choose_caps = flag()
    only_halls = models.ManyToManyField("inventory.Hall", through="ChosenHall", related_name="scenarios")
    only_pods = models.ManyToManyField("inventory.Pod", through="ChosenPod", related_name="scenarios")
    stop_gap = amount()
    seed = count()
    extra = models.JSONField(null=True, blank=True)
    revision = models.PositiveBigIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)
    updated = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ("id",)
        constraints = constraints_of(SCENARIO)

    def __str__(self) -> str:
        return self.name


class ChosenHall(Link):
    owner = models.ForeignKey(Scenario, models.CASCADE, related_name="+")
    target = reference("inventory.Hall", "+", required=True)


class ChosenPod(Link):
    owner = models.ForeignKey(Scenario, models.CASCADE, related_name="+")
    target = reference("inventory.Pod", "+", required=True)


class Build(Named):
    scenario = models.ForeignKey(Scenario, models.CASCADE)
    server_profile = reference("inventory.ServerProfile", "builds", required=True)
    rack_type = reference("inventory.RackType", "builds", required=True)
    min_servers = count()
    max_servers = count()
    gpu_cap_watts = amount()
    supply = count()
    at_least = count()

    class Meta:
        default_related_name = "builds"
        constraints = constraints_of(
            SCENARIO_TABLES["builds"], "scenario", servers=Q(min_servers__lte=F("max_servers"))
        )


class SupportRule(Named):
    scenario = models.ForeignKey(Scenario, models.CASCADE)
    power_kw = amount(required=True)
    per_gpus = count()
    scope = line()
    weight_kg = amount()
    liquid_share = amount()
    airflow_cfm = amount()
    coolant_lpm = amount()
    width_positions = count()
    price = amount()

    class Meta:
        default_related_name = "support"
        constraints = constraints_of(SCENARIO_TABLES["support"], "scenario")


class ProfileSupply(Stored):
    scenario = models.ForeignKey(Scenario, models.CASCADE)
    server_profile = reference("inventory.ServerProfile", "profile_supply", required=True)
    servers = count(required=True)

    class Meta:
        default_related_name = "profile_supply"
        constraints = constraints_of(SCENARIO_TABLES["profile_supply"], "scenario")

    def __str__(self) -> str:
        return str(self.server_profile)


class Pin(Stored):
    scenario = models.ForeignKey(Scenario, models.CASCADE)
    hall = reference("inventory.Hall", "pins", required=True)
    row = line(required=True)
    number = count(required=True)
    build = reference("Build", "pins")
    servers = count()
    support = reference("SupportRule", "pins")
    lineup = line()
    reversed = flag()

    class Meta:
        default_related_name = "pins"
        constraints = constraints_of(SCENARIO_TABLES["pins"], "scenario", kind=ONE_KIND)

    def __str__(self) -> str:
        return f"{self.hall} / {self.row} / {self.number}"


class Order(Named):
    scenario = models.ForeignKey(Scenario, models.CASCADE)
    build = reference("Build", "orders")
    racks = count(required=True)
    servers = count()
    support = reference("SupportRule", "orders")
    lineup = line()
    scope = line(required=True)
    priority = count()

    class Meta:
        default_related_name = "orders"
        constraints = constraints_of(SCENARIO_TABLES["orders"], "scenario", kind=ONE_KIND)


MODELS: dict[str, type[Stored]] = {
    "builds": Build,
    "support": SupportRule,
    "profile_supply": ProfileSupply,
    "pins": Pin,
    "orders": Order,
}
