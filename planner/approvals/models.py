from django.conf import settings
from django.db import models

from inventory.models import Rack, Site
from planner.runs.models import Run


class Stage(models.TextChoices):
    APPROVED = "approved"
    INSTALLED = "installed"
    WITHDRAWN = "withdrawn"


class Approvals(models.QuerySet["Approval"]):
    def standing(self) -> "Approvals":
        """Those whose racks are in the inventory."""
        return self.exclude(stage=Stage.WITHDRAWN)


class Approval(models.Model):
    """A plan that entered the inventory. Its figures are as they were checked then."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="approvals")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="approvals")
    scenario_name = models.TextField()
    stage = models.CharField(max_length=20, choices=Stage, default=Stage.APPROVED)
    gpus = models.BigIntegerField()
    new_racks = models.PositiveIntegerField()
    moves = models.PositiveIntegerField()
    power_kw = models.FloatField()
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
        return f"run {self.run_id}" if self.run_id else f"a deleted run of '{self.scenario_name}'"


class PlannedRack(models.Model):
    """A rack that an open approval added or moved. It is followed by its row, so it may be renamed."""

    approval = models.ForeignKey(Approval, models.CASCADE, related_name="racks")
    rack = models.ForeignKey(Rack, models.CASCADE, related_name="+")
    origin = models.JSONField(null=True, help_text="For a moved rack: its fields that the move replaced.")

    def __str__(self) -> str:
        return str(self.rack)
