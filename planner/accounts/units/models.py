from django.conf import settings
from django.db import models


class System(models.TextChoices):
    METRIC = "metric", "Metric"
    US = "us", "US"


class Preference(models.Model):
    """A user without one sees metric units."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    system = models.CharField(max_length=6, choices=System)

    def __str__(self) -> str:
        return self.system
