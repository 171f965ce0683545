"""A site document to JSON, a workbook or CSV files. Each reads back as the same site."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

from inventory.files.csvtext import csv_bytes
from inventory.files.flattening import flatten
from inventory.files.model import refuse
from inventory.sitefile.fields import Document


def site_json(document: Document) -> bytes:
    """One record to a line, which reads well and keeps diffs small."""
    return (_json(document, "") + "\n").encode("utf-8", "backslashreplace")


def _json(value: Any, indent: str) -> str:
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{_one_line(name)}: {_json(item, inner)}" for name, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _one_line(item) for item in value) + f"\n{indent}]"
    return _one_line(value)


_one_line = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def site_workbook(document: Document) -> bytes:
    from inventory.files.workbook import SiteWorkbook

    return SiteWorkbook(flatten(document)).finish()


def site_csv_files(document: Document, *, empty_tables: bool = False) -> dict[str, bytes]:
    tables = flatten(document, empty_tables=empty_tables)
    return {f"{flat.table.name}.csv": csv_bytes([flat.header, *flat.rows(formulas=True)]) for flat in tables}


def site_csv_zip(document: Document) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in site_csv_files(document).items():
            archive.writestr(name, data)
    return stream.getvalue()


WRITERS = {".json": site_json, ".xlsx": site_workbook, ".zip": site_csv_zip}


def save_site(document: Document, path: Path | str) -> None:
    """By the path's ending: .json, .xlsx, .zip, or with none a folder of CSV files."""
    path = Path(path)
    if path.is_dir() or not path.suffix:
        _save_folder(document, path)
    elif writer := WRITERS.get(path.suffix.lower()):
        _replace(path, writer(document))
    else:
        remedy = "End the name in .json, .xlsx or .zip, or give it no ending for a folder of CSV files."
        refuse(path.name, f"A site cannot be written as {path.suffix}.", remedy)


def _save_folder(document: Document, folder: Path) -> None:
    """A table that an earlier export left here is emptied, or it would come back as part of this site."""
    files = site_csv_files(document)
    every = site_csv_files({"site": document["site"]}, empty_tables=True)
    stale = {name: data for name, data in every.items() if (folder / name).exists()}
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in (stale | files).items():
        _replace(folder / name, data)


def _replace(path: Path, data: bytes) -> None:
    """Never leaves half a file."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        refuse(str(path), f"It cannot be written: {error.strerror}.", "Check the path.")
    finally:
        if partial.exists():
            partial.unlink()
