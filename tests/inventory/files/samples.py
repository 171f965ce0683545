"""Small files to read, and ways to read them."""

import copy
import io
import zipfile

import openpyxl
import pytest

from inventory.files.model import Options, SourceFile
from inventory.files.spreadsheets import read_spreadsheets
from inventory.files.template import EXAMPLE
from inventory.intake import read_site
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.validation import validate


def example():
    return copy.deepcopy(EXAMPLE)


def files_of(contents):
    return [SourceFile(name, data.encode() if isinstance(data, str) else data) for name, data in contents.items()]


def read(contents, **answers):
    return read_site(files_of(contents), Options(answers))


def sheets(contents, stored=None, **answers):
    """What the spreadsheet reader gives, before any floor is derived."""
    return read_spreadsheets(files_of(contents), Options(answers, "Site", stored))


def records(table, text, **answers):
    """One CSV file's records as the reader gives them, before validation."""
    reading = sheets({f"{table}.csv": text}, **answers)
    assert reading.problems == []
    return reading.document.get(table) or reading.document["scenario"][table]


def load(contents, **answers):
    return read(contents, **answers).checked_by(validate)


def problems(contents, **answers):
    with pytest.raises(InvalidSite) as caught:
        load(contents, **answers)
    return caught.value.problems


def problem(contents, **answers):
    (only,) = problems(contents, **answers)
    return only


def workbook(sheets, adjust=None):
    """Written by openpyxl, which shares no code with our reader or our writer."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if adjust:
        adjust(book.worksheets[0])
    stream = io.BytesIO()
    book.save(stream)
    return {"book.xlsx": stream.getvalue()}


def zipped(contents):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return stream.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
