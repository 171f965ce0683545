"""A backup: a zip of `manifest.json` and, for each table, a line of JSON for each row. It suits either database."""

import base64
import io
import json
import os
import shutil
import tempfile
import zipfile
from contextlib import suppress
from datetime import date, time, timedelta
from importlib import metadata
from pathlib import Path
from typing import IO, Any

from django.db import connection
from django.db.models import AutoField, BinaryField, Model
from django.utils import timezone
from django.utils.duration import duration_iso_string

from optimizer.site.words import counted
from planner.operations import schema
from planner.sites.snapshot import one_instant

FORMAT = "hallplan-backup/1"
MANIFEST = "manifest.json"
# Sessions would let the file's reader sign in, and receipts belong to them. Workers and steps belong to processes.
LEFT_OUT = ("django_session", "operations_worker", "runs_step", "submissions_receipt")
UNFINISHED_SUFFIX = ".hallplan-draft"
# An unfinished file that has not changed for this long was left by a backup that was killed.
ABANDONED_SECONDS = 600

Manifest = dict[str, Any]


def write(path: Path) -> Manifest:
    """The database at one instant, without holding up those who write. The file appears whole or not at all."""
    # It has no name while it grows, so nothing is left of it however this process ends.
    with tempfile.TemporaryFile(dir=path.parent) as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive, one_instant():
            manifest = _write_tables(archive)
            archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
        file.seek(0)
        _put_in_place(file, path)
    return manifest


def _put_in_place(source: IO[bytes], path: Path) -> None:
    for leftover in path.parent.glob(f".*{UNFINISHED_SUFFIX}"):
        with suppress(OSError):  # It is somebody else's, or has just gone.
            if timezone.now().timestamp() - leftover.stat().st_mtime > ABANDONED_SECONDS:
                leftover.unlink()
    handle, unfinished = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=UNFINISHED_SUFFIX)
    try:
        with os.fdopen(handle, "wb") as file:
            shutil.copyfileobj(source, file)
            file.flush()
            os.fsync(file.fileno())
        Path(unfinished).replace(path)
    finally:
        Path(unfinished).unlink(missing_ok=True)


def describe(manifest: Manifest) -> str:
    rows = {name: table["rows"] for name, table in manifest["tables"].items()}
    counts = {"site": "inventory_site", "run": "runs_run", "user": "auth_user"}
    shown = [counted(rows[table], noun) for noun, table in counts.items() if table in rows]
    return ", ".join([*shown, f"{sum(rows.values()):,} rows in all"])


def _write_tables(archive: zipfile.ZipFile) -> Manifest:
    migrations = schema.applied()
    if not migrations:
        raise schema.Refused("There is no install here to back up. Check HALLPLAN_DATA and DATABASE_URL.")
    schema.require_known(migrations, "The database")
    tables = {name: model for name, model in schema.tables(migrations).items() if name not in LEFT_OUT}
    return {
        "format": FORMAT,
        "version": metadata.version("hallplan"),
        "taken": timezone.now().isoformat(timespec="seconds"),
        "migrations": migrations,
        "tables": {name: _write_table(archive, name, model) for name, model in tables.items()},
    }


def _write_table(archive: zipfile.ZipFile, name: str, model: type[Model]) -> dict[str, Any]:
    fields = model._meta.local_concrete_fields
    columns, count = [field.attname for field in fields], 0
    # One binary value may be a whole upload.
    chunk = 8 if any(isinstance(field, BinaryField) for field in fields) else 2000
    with io.TextIOWrapper(archive.open(f"{name}.jsonl", "w", force_zip64=True), encoding="ascii") as lines:
        for row in model._base_manager.order_by("pk").values_list(*columns).iterator(chunk):
            print(json.dumps(row, default=_as_text), file=lines)
            count += 1
    return {"columns": columns, "rows": count, "last_id": _last_id(model)}


def _as_text(value: object) -> str:
    """In the form that a field's `to_python` reads."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _last_id(model: type[Model]) -> int | None:
    """Kept so that the id of a deleted record, which links and history may still name, is never given out again."""
    if not isinstance(model._meta.pk, AutoField):
        return None
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        else:
            query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(query, [model._meta.db_table, model._meta.pk.column])
        return cursor.fetchone()[0]
