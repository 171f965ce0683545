from django.conf import settings
from django.db import models

from planner.runs.models import Run


class Draft(models.Model):
    """Hand edits of a run's plan. The first `done` steps count, and the rest have been undone."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="draft")
    steps = models.JSONField(default=list)
    done = models.PositiveIntegerField(default=0)
    faults = models.JSONField(default=list, help_text="The rules that it breaks, as sentences.")
    revision = models.PositiveIntegerField(default=0, help_text="Rises with every change, so that none is made blind.")
    updated_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return f"Draft of run {self.run_id}"

    @property
    def history(self) -> list[dict]:
        return self.steps[: self.done]
