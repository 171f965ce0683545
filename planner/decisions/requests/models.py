"""A request is a run of the kind `request`. A hold keeps one of its options."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from inventory.models import Site
from planner.runs.models import Run


class HoldState(models.TextChoices):
    HELD = "held"
    LAPSED = "lapsed"
    RELEASED = "released"
    APPROVED = "approved"


class Hold(models.Model):
    """While it is held, its racks stand in the inventory. So whatever reads the inventory counts them."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="holds")
    request = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="holds")
    purpose = models.TextField()
    until = models.DateField(help_text="The last day on which it holds, in UTC.")
    state = models.CharField(max_length=20, choices=HoldState, default=HoldState.HELD, db_index=True)
    title = models.TextField(help_text="What was requested.")
    gpus = models.BigIntegerField()
    power_kw = models.FloatField(help_text="With its support racks.")
    scenario = models.JSONField(help_text="The rules that it was checked by.")
    racks = models.JSONField(help_text="The plan's record of each rack, by the id of that rack in the inventory.")
    assumptions = models.JSONField(default=list, help_text="What its check rests on. An approval must accept these.")
    plan = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+", help_text="Once approved: its run.")
    created = models.DateTimeField(auto_now_add=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    closed = models.DateTimeField(null=True, help_text="When it lapsed, or was released or approved.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"the hold for '{self.purpose}'"

    def get_absolute_url(self) -> str:
        return reverse("requests:hold", args=[self.pk])

    @property
    def is_held(self) -> bool:
        return self.state == HoldState.HELD
