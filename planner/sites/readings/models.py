"""In the database, so that backups hold them and workers on other machines can reach them."""

from django.conf import settings
from django.db import models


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


class ReadingsUpload(models.Model):
    """A user has one for a site. `attempt` rises with each request for work, so that older work changes nothing."""

    class State(models.TextChoices):
        QUEUED = "queued"
        WORKING = "working"
        PREVIEWED = "previewed"
        IMPORTED = "imported"
        FAILED = "failed"

    site = models.ForeignKey("inventory.Site", models.CASCADE, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    title = models.CharField(max_length=200)
    is_large = models.BooleanField()
    answers = models.JSONField(default=dict)
    replace = models.BooleanField(default=False)
    applying = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)
    worker = models.TextField(blank=True)
    report = models.JSONField(default=dict)
    message = models.TextField(blank=True)
    requested = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "user"], name="one_upload_of_readings")]

    def __str__(self) -> str:
        return self.title

    @property
    def is_busy(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.WORKING)


class ReadingsFile(models.Model):
    """Kept only until it is imported."""

    upload = models.ForeignKey(ReadingsUpload, models.CASCADE, related_name="files")
    name = models.TextField()
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.name
