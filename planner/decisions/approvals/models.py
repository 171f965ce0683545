from django.conf import settings
from django.db import models

from inventory.models import Rack, Site
from optimizer.site.words import counted
from planner.decisions.approvals.spending import in_words
from planner.runs.models import Run
from planner.sites.scenarios.models import Scenario

PLACE = ("hall", "row", "number")


class Stage(models.TextChoices):
    APPROVED = "approved"
    INSTALLED = "installed"
    WITHDRAWN = "withdrawn"


class Approvals(models.QuerySet["Approval"]):
    def standing(self) -> "Approvals":
        """Those that have not been withdrawn."""
        return self.exclude(stage=Stage.WITHDRAWN)


class Approval(models.Model):
    """A plan that entered the inventory. Its figures are as they were checked then."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="approvals")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="approvals")
    scenario_name = models.TextField()
    period = models.TextField(blank=True, help_text="Of a roadmap: the one period that was approved.")
    purchases = models.JSONField(default=list, help_text="The capacity changes that its upgrades made or raised.")
    stage = models.CharField(max_length=20, choices=Stage, default=Stage.APPROVED)
    gpus = models.BigIntegerField()
    new_racks = models.PositiveIntegerField()
    moves = models.PositiveIntegerField()
    power_kw = models.FloatField()
    site_revision = models.PositiveBigIntegerField(default=0, help_text="The first that held its racks.")
    acknowledged = models.JSONField(default=list, help_text="The assumptions that its approver accepted, as sentences.")
    used = models.JSONField(default=dict, help_text="Its servers, orders and places, which scenarios are charged.")
    separate = models.JSONField(default=list, help_text="The ids of the scenarios that have a supply of their own.")
    not_installed = models.PositiveIntegerField(default=0, help_text="Racks that were gone when it was installed.")
    approved = models.DateTimeField(auto_now_add=True)
    approved_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    closed = models.DateTimeField(null=True, help_text="When it was marked installed, or withdrawn.")
    closed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    objects = Approvals.as_manager()

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                name="a_run_is_approved_once", fields=["run"], condition=~models.Q(stage="withdrawn")
            )
        ]

    def __str__(self) -> str:
        run = f"run {self.run_id}" if self.run_id else f"a deleted run of '{self.scenario_name}'"
        return f"{self.period} of {run}" if self.period else run

    def undone(self) -> int:
        """Of an open approval: how many of its racks have been deleted, or put back where they stood."""
        if self.stage != Stage.APPROVED:
            return self.not_installed
        later = PlannedRack.objects.filter(approval__site=self.site_id, approval__gt=self.pk)
        moved = self.racks.filter(origin__isnull=False).exclude(rack__in=later.values("rack"))
        places = moved.values_list("origin", "rack__hall__name", "rack__row", "rack__number")
        back = sum([origin[name] for name in PLACE] == place for origin, *place in places if origin)
        return self.new_racks + self.moves - self.racks.count() + back

    def whereabouts(self) -> str:
        """What has become of the racks of a standing approval."""
        undone, racks = self.undone(), self.new_racks + self.moves
        if self.stage == Stage.INSTALLED:
            left_out = f" That was without {undone:,} of its {counted(racks, 'rack')}." if undone else ""
            return f"Its racks were made active in the inventory, and are changed there.{left_out}"
        if undone == racks:
            return "None of its racks stands in the inventory as planned any more: they were deleted or moved back."
        if undone:
            return f"Of its {racks:,} racks, {undone:,} {'was' if undone == 1 else 'were'} deleted or moved back since."
        return "Its racks stand in the inventory as planned."


class PlannedRack(models.Model):
    """A rack that an open approval added or moved. It is followed by its row, so it may be renamed."""

    approval = models.ForeignKey(Approval, models.CASCADE, related_name="racks")
    rack = models.ForeignKey(Rack, models.CASCADE, related_name="+")
    origin = models.JSONField(null=True, help_text="For a moved rack: its fields that the move replaced.")
    replaces_cabinet = models.BooleanField(default=False)

    def __str__(self) -> str:
        return str(self.rack)


class Charge(models.Model):
    """What a standing approval took out of a scenario. See planner.decisions.approvals.spending."""

    approval = models.ForeignKey(Approval, models.CASCADE, related_name="charges")
    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="charges")
    taken = models.JSONField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.approval} in '{self.scenario}'"

    def words(self) -> str:
        return in_words(self.taken)
