"""Roles, API tokens and failed sign-ins. Users are Django's, and a superuser administers the whole install."""

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone


class Role(models.IntegerChoices):
    VIEWER = 1
    PLANNER = 2
    ADMINISTRATOR = 3


class Account(models.Model):
    """What a user may do beyond their memberships. A user who has no account may do nothing more."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="account")
    role_everywhere = models.PositiveSmallIntegerField(choices=Role, null=True, blank=True)
    may_create_sites = models.BooleanField(default=False)
    issuer = models.TextField(blank=True, help_text="The single sign-on provider.")
    subject = models.TextField(blank=True, help_text="The provider's lasting name for the person.")
    awaits_sso = models.BooleanField(default=False, help_text="Made ahead, for a verified address to sign in to.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], condition=~Q(subject=""), name="one_user_a_subject")
        ]

    def __str__(self) -> str:
        return str(self.user)


class Membership(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    site = models.ForeignKey("inventory.Site", models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "site"], name="one_role_on_a_site")]

    def __str__(self) -> str:
        return f"{self.user}, {self.get_role_display().lower()}"

    @property
    def version(self) -> str:
        """It differs once the role is changed, or taken away and given again."""
        return f"{self.pk}-{self.role}"


class Token(models.Model):
    """Only the hash of a token is kept, so a copy of the database gives nobody a token."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=4, help_text="Its last characters, to tell tokens apart.")
    name = models.CharField(max_length=100, blank=True)
    read_only = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)
    expires = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.name} (…{self.hint})" if self.name else f"…{self.hint}"

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= timezone.now()


class SignInAttempt(models.Model):
    """A sign-in that failed or is under way. The name is hashed, since people type passwords into the wrong field."""

    name_digest = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    time = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"{self.address} at {self.time}"
