"""Replaces the database with a backup, all or nothing.

The tables are built as they were when the backup was taken, filled, and then migrated. So a backup of any earlier
version loads, into either database.
"""

import json
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import DatabaseError, DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import BinaryField, Model

from planner.operations import migrating, schema
from planner.operations.backup import FORMAT, MANIFEST, Manifest
from planner.operations.schema import Refused
from planner.runs.status import first_line
from planner.workers import presence
from planner.workers.models import Worker

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, ValidationError)
DAMAGE += (AttributeError, OverflowError, RuntimeError)  # type: ignore[assignment]
SCRATCH_PREFIX, SCRATCH_FILE = "restoring-", "draft.sqlite3"


def restore(path: Path, *, replace: bool) -> tuple[Manifest, Path | None]:
    """Returns the manifest, and the backup of what was replaced."""
    with path.open("rb") as file:
        with _reading(path):
            archive = zipfile.ZipFile(file)
            manifest = _manifest(archive)
        with schema.changing():
            kept = _make_room(replace)
            with _empty_database():
                _build(manifest["migrations"])
                with _reading(path):
                    _fill(archive, manifest)
                migrating.migrate()
    return manifest, kept


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (DataError, IntegrityError) as error:
        raise Refused(f"The database refused a row of {path}: {first_line(error)} Nothing was changed.") from error
    except DAMAGE as error:
        raise Refused(f"{path} is damaged, or is no Hallplan backup ({error}). Nothing was changed.") from error


def _manifest(archive: zipfile.ZipFile) -> Manifest:
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format"] != FORMAT:
        raise Refused(f"This backup has the format '{manifest['format']}'. Upgrade Hallplan on this machine.")
    migrations = [(app, name) for app, name in manifest["migrations"]]
    schema.require_known(migrations, "This backup")
    if not migrations or not manifest["taken"]:
        raise ValueError("its manifest is empty")
    return manifest | {"migrations": migrations}


def _make_room(replace: bool) -> Path | None:
    try:
        present = connection.introspection.table_names()
    except DatabaseError as error:
        if connection.vendor != "sqlite":
            raise
        raise Refused(f"The present database is unreadable ({error}). Restore into a new HALLPLAN_DATA.") from error
    if Worker._meta.db_table in present:
        presence.retire_dead_neighbours()
        if worker := Worker.objects.alive().first():
            raise Refused(f"A worker on {worker.host} is using this database. Stop every worker and server first.")
    if not any(_has_rows(table) for table in ("auth_user", "inventory_site") if table in present):
        return None
    if not replace:
        raise Refused("This install already has sites or users. Give --replace to put the backup in their place.")
    return migrating.keep_copy("before-restore")


def _has_rows(table: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
        return cursor.fetchone() is not None


@contextmanager
def _empty_database() -> Iterator[None]:
    """What is done within takes the database's place, unless it fails."""
    if connection.vendor != "sqlite":
        with transaction.atomic():
            applied = schema.applied()
            schema.require_known(applied, "The database")
            for table in [*schema.tables(applied), "django_migrations"] if applied else ():
                connection.cursor().execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)} CASCADE")
            yield
        return
    # SQLite cannot migrate within a transaction, so the work is done in a scratch database.
    real = connection.settings_dict["NAME"]
    # Only one restore runs at a time, so these are from one that was killed.
    for leftover in settings.DATA_FOLDER.glob(f"{SCRATCH_PREFIX}*/{SCRATCH_FILE}"):
        shutil.rmtree(leftover.parent)
    with tempfile.TemporaryDirectory(dir=settings.DATA_FOLDER, prefix=SCRATCH_PREFIX) as folder:
        connection.close()
        connection.settings_dict["NAME"] = Path(folder) / SCRATCH_FILE
        try:
            yield
            connection.ensure_connection()
            with closing(sqlite3.connect(real, timeout=60)) as target:
                connection.connection.backup(target)
        finally:
            connection.close()
            connection.settings_dict["NAME"] = real


def _build(migrations: list[schema.Migration]) -> None:
    executor = MigrationExecutor(connection)
    nodes = executor.loader.graph.node_map
    # Naming an app's earlier migration too would undo its later ones.
    followed = {parent.key for key in migrations for parent in nodes[key].parents}
    executor.migrate([key for key in migrations if key not in followed])


def _fill(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    models = schema.tables(manifest["migrations"])
    # References are checked at the end, so the tables may come in any order.
    with transaction.atomic():
        if connection.vendor != "sqlite":
            connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")  # Migrating has made some immediate.
        for name, table in manifest["tables"].items():
            with archive.open(f"{name}.jsonl") as lines:
                if _fill_table(models[name], table["columns"], lines) != table["rows"]:
                    raise ValueError(f"rows of {name} are missing")
            if table["last_id"]:
                _continue_ids(models[name], table["last_id"])
        connection.check_constraints()


def _fill_table(model: type[Model], columns: list[str], lines: Any) -> int:
    """Plain inserts, as saving a model would stamp it with the present time."""
    by_name = {field.attname: field for field in model._meta.fields}
    fields, quote = [by_name[column] for column in columns], connection.ops.quote_name
    table, names = quote(model._meta.db_table), ", ".join(quote(str(field.column)) for field in fields)
    insert = f"INSERT INTO {table} ({names}) VALUES ({', '.join(['%s'] * len(fields))})"
    size, count = 8 if any(isinstance(field, BinaryField) for field in fields) else 2000, 0
    with connection.cursor() as cursor:
        database = cursor.db
        cursor.execute(f"DELETE FROM {table}")  # A migration may have put rows there.
        while batch := list(islice(lines, size)):
            pairs = (zip(fields, json.loads(line), strict=True) for line in batch)
            rows = [[field.get_db_prep_save(field.to_python(value), database) for field, value in row] for row in pairs]
            cursor.executemany(insert, rows)
            count += len(batch)
    return count


def _continue_ids(model: type[Model], last: int) -> None:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, model._meta.pk.column, last])
