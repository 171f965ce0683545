"""What every kind of upload stores about its way through preview to import."""

from typing import Self

from django.db import models


class BaseUpload(models.Model):
    """`attempt` rises with each request for work, so that work on an older one can change nothing."""

    class State(models.TextChoices):
        QUEUED = "queued"
        WORKING = "working"
        PREVIEWED = "previewed"
        IMPORTED = "imported"
        FAILED = "failed"

    title = models.CharField(max_length=200)
    is_large = models.BooleanField()
    answers = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    applying = models.BooleanField(default=False)
    attempt = models.PositiveIntegerField(default=0)
    worker = models.TextField(blank=True)
    report = models.JSONField(default=dict)
    message = models.TextField(blank=True)
    requested = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.title

    @property
    def is_busy(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.WORKING)

    @property
    def progress_key(self) -> str:
        return f"{self._meta.model_name}-{self.pk}"

    def this_attempt(self) -> models.QuerySet[Self]:
        return type(self)._default_manager.filter(pk=self.pk, attempt=self.attempt)
