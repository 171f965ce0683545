"""An upload on its way from the browser to a site, and the column mappings that people have made."""

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse

from planner.sites.uploads import BaseUpload


class Upload(BaseUpload):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="uploads")
    site = models.ForeignKey("inventory.Site", models.CASCADE, null=True, related_name="+")
    delete_missing = models.BooleanField(default=False)

    def get_absolute_url(self) -> str:
        return reverse("imports:preview", args=[self.pk])


class UploadedFile(models.Model):
    """In the database, since a worker may share no disk with the web server."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="files")
    name = models.TextField()
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.name


class SavedMapping(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    signature = models.CharField(max_length=64)
    choices = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "signature"], name="one_mapping_for_these_headers")]

    def __str__(self) -> str:
        return self.signature

    @classmethod
    def choices_for(cls, user: User, signature: str) -> dict[str, str]:
        saved = cls.objects.filter(user=user, signature=signature).first()
        return saved.choices if saved else {}
