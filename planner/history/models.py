"""Events, which only planner.history.log writes and nothing changes. They outlive their site and their user."""

import json
import zlib
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone


class Kind(models.TextChoices):
    EDIT = "edit"
    IMPORT = "import"
    PLAN = "plan"
    APPROVAL = "approval"
    ACCESS = "access"


class Event(models.Model):
    """One transaction. With no `site`, it is about the install or a site that has been deleted."""

    time = models.DateTimeField(default=timezone.now)
    site = models.ForeignKey("inventory.Site", models.SET_NULL, null=True, related_name="events")
    site_name = models.TextField(blank=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    # As it was at the time.
    username = models.CharField(max_length=150, blank=True)
    via = models.TextField()
    kind = models.CharField(max_length=20, choices=Kind)
    summary = models.TextField()
    link = models.TextField(blank=True)

    class Meta:
        ordering = ("-id",)

    def __str__(self) -> str:
        return self.summary

    def get_absolute_url(self) -> str:
        return reverse("event", args=[self.pk])

    @property
    def who(self) -> str:
        if self.user is None or self.user.username == self.username:
            return self.username
        return f"{self.user.username} (then {self.username})"


class Batch(models.Model):
    """Some of an event's changes to one table. A row for each change would double the rows that an import writes."""

    event = models.ForeignKey(Event, models.CASCADE, related_name="batches")
    table = models.CharField(max_length=50, blank=True)
    scenario = models.TextField(blank=True)
    size = models.PositiveIntegerField()
    titles = models.TextField(help_text="Each record's title between line breaks, to search by.")
    packed = models.BinaryField(help_text="Compressed JSON: a list of [title, before, after].")

    class Meta:
        ordering = ("id",)

    def __str__(self) -> str:
        return f"{self.size} changes to {self.table}"

    def pack(self, changes: list[tuple[str, Any, Any]]) -> None:
        self.size, self.packed = len(changes), zlib.compress(json.dumps(changes).encode(), level=1)

    def unpack(self) -> list[tuple[str, Any, Any]]:
        return json.loads(zlib.decompress(self.packed))
