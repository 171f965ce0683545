"""Claim a sending of a form, and keep its answer. A unique row settles which web process is first."""

import base64
import hashlib
import json
import time
from datetime import timedelta

from cryptography.fernet import Fernet
from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from inventory.sitefile.fields import Record
from planner.operations.submissions.models import Receipt
from planner.runs.parts import compressed, expanded

PATIENCE_SECONDS = 60
POLL_SECONDS = 0.1


class StillWorking(Exception):
    """The first sending has not been answered, and may never be if its process was killed."""


class Sending:
    """The same user, form, address and contents. A form that is changed and sent again is another sending."""

    def __init__(self, request: HttpRequest, key: str) -> None:
        fields = [(name, values) for name, values in request.POST.lists() if name != "csrfmiddlewaretoken"]
        whole = json.dumps([request.user.pk, key, request.get_full_path(), sorted(fields), _files(request)])
        self.digest = salted_hmac("receipt", whole, algorithm="sha256").hexdigest()
        self.cipher = Fernet(base64.urlsafe_b64encode(salted_hmac("answer", whole, algorithm="sha256").digest()))

    def claim(self) -> Record | None:
        """None for the first to ask, who must then `keep` or `release`. Any other waits for the first's answer."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            receipt, is_first = Receipt.objects.get_or_create(digest=self.digest)
            if is_first:
                return None
            if receipt.answer is not None:
                return expanded(self.cipher.decrypt(bytes(receipt.answer)))
            if time.monotonic() >= deadline:
                raise StillWorking
            time.sleep(POLL_SECONDS)

    def keep(self, answer: Record) -> None:
        Receipt.objects.filter(digest=self.digest).update(answer=self.cipher.encrypt(compressed(answer)))
        Receipt.objects.filter(created__lt=timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)).delete()

    def release(self) -> None:
        Receipt.objects.filter(digest=self.digest).delete()


def _files(request: HttpRequest) -> list[tuple[str, str | None, str]]:
    found = []
    for name, files in request.FILES.lists():
        for file in files:
            digest = hashlib.sha256()
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
            found.append((name, file.name, digest.hexdigest()))
    return found
