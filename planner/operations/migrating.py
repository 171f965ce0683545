"""Brings the database up to date."""

from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from planner.operations import backup, schema


def upgrade() -> Path | None:
    """Returns the backup that an embedded install with data takes first."""
    with schema.changing():
        applied = schema.applied()
        schema.require_known(applied, "The database")
        if set(applied) == schema.known():
            return None
        saved = keep_copy("before-migration") if applied and connection.vendor == "sqlite" else None
        migrate()
    return saved


def migrate() -> None:
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def keep_copy(reason: str) -> Path:
    path = settings.DATA_FOLDER / "backups" / f"{reason}-{timezone.now():%Y%m%d-%H%M%S-%f}.zip"
    path.parent.mkdir(exist_ok=True)
    backup.write(path)
    return path
