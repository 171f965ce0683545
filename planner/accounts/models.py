"""API tokens."""

from django.conf import settings
from django.db import models


class Token(models.Model):
    """Only the hash of a token is kept, so a copy of the database opens nothing."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=4, help_text="Its last characters, to tell tokens apart.")
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"…{self.hint}"
