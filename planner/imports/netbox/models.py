"""Where NetBox is. No token is kept: each pull brings its user's own."""

from django.db import models

ONLY_ROW = 1


class Connection(models.Model):
    address = models.CharField(max_length=500, blank=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=ONLY_ROW), name="one_netbox_connection")]

    def __str__(self) -> str:
        return self.address
