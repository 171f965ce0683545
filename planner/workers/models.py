"""The workers that are alive."""

from datetime import timedelta

from django.db import models
from django.db.models.functions import Now

# A worker that has not reported for this long is taken for dead.
SILENCE = timedelta(seconds=20)


class Lane(models.TextChoices):
    """A queue, and the worker process that serves it. The long lane's process takes short jobs too."""

    SHORT = "short"
    LONG = "long"


class Workers(models.QuerySet["Worker"]):
    def alive(self) -> "Workers":
        return self.filter(seen__gt=Now() - SILENCE)


class Worker(models.Model):
    """A job names the worker that holds it, and is abandoned once that worker's row is gone.

    Times are the database's, so the machines' clocks need not agree.
    """

    name = models.CharField(max_length=300, primary_key=True)
    host = models.TextField()
    pid = models.PositiveIntegerField()
    version = models.TextField()
    lane = models.CharField(max_length=10, choices=Lane)
    slots = models.PositiveIntegerField()
    started = models.DateTimeField()
    seen = models.DateTimeField()

    objects = Workers.as_manager()

    class Meta:
        ordering = ["host", "started", "pid"]

    def __str__(self) -> str:
        return self.name
