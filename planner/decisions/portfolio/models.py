from django.db import models

from inventory.models import Site


class Room(models.Model):
    """A site's room left, with the count of one kind of rack. It holds for one revision of the site, on one day."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=300, help_text="The kind of rack, as JSON.")
    figures = models.JSONField(null=True)
    site_revision = models.PositiveBigIntegerField(null=True)
    day = models.DateField(null=True)
    refreshed = models.DateTimeField(null=True)
    wanted = models.DateTimeField(null=True, help_text="Since when someone has waited for fresh figures.")
    sent = models.DateTimeField(null=True, help_text="When it was last sent to the queue.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "kind"], name="one_room_for_a_kind")]

    def __str__(self) -> str:
        return f"Room left on site {self.site_id}"
