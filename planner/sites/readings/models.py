"""In the database, so that backups hold them and workers on other machines can reach them."""

from django.conf import settings
from django.db import models

from planner.sites.uploads import BaseUpload


class RackReadings(models.Model):
    """All that is kept of one rack's readings. The other fields sum up `packed`, a Demand."""

    site = models.ForeignKey("inventory.Site", models.CASCADE, related_name="+")
    rack = models.OneToOneField("inventory.Rack", models.CASCADE, related_name="+")
    packed = models.BinaryField()
    peak_kw = models.FloatField()
    first = models.DateField()
    last = models.DateField()
    days_read = models.FloatField()
    is_coarse = models.BooleanField(help_text="Some were more than 15 minutes apart.")
    in_utc = models.BooleanField(help_text="Their times stated a zone.")

    def __str__(self) -> str:
        return f"Readings of rack {self.rack_id}"


class ReadingsUpload(BaseUpload):
    """A user has one for a site."""

    site = models.ForeignKey("inventory.Site", models.CASCADE, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    replace = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "user"], name="one_upload_of_readings")]


class ReadingsFile(models.Model):
    """Kept only until it is imported."""

    upload = models.ForeignKey(ReadingsUpload, models.CASCADE, related_name="files")
    name = models.TextField()
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.name
