from django.db import models


class Receipt(models.Model):
    """One sending of a form. Its answer may show a secret, so only the same request can decrypt it."""

    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True, db_index=True)
    answer = models.BinaryField(null=True, help_text="Null while the request is being worked on.")

    def __str__(self) -> str:
        return self.digest
