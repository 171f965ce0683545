"""The one way in: tells what some files are, and hands them to the reader for their kind."""

import re
from collections.abc import Sequence
from dataclasses import replace

from inventory.files.delimited import is_prose
from inventory.files.jsonfile import read_json
from inventory.files.model import Options, Question, Reading, SourceFile, refuse
from inventory.files.sources import WORKBOOK_SUFFIXES, is_zip, unpack
from inventory.files.text import CODE_PAGES, FALLBACK, stated_encoding
from inventory.sitefile.problems import InvalidSite, shown
from inventory.sitefile.schema import SITE, TABLES

ENCODING = Question("encoding", "Text encoding", FALLBACK, "The text is not UTF-8.", choices=CODE_PAGES)
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
JSON_START = re.compile(rb"[\xef\xbb\xbf\xfe\xff\0\s]*[{\[]")
SITE_KEYS = frozenset({*SITE.by_name, *TABLES, "scenario"})
WHAT_IS_TAKEN = "Give a site file (JSON), a workbook, CSV files named after their tables, or a NetBox export."


def read_site(files: Sequence[SourceFile], options: Options) -> Reading:
    """The site as the files give it, not yet validated. What is wrong with them is in its `problems`."""
    answers = {key: value.strip() for key, value in options.answers.items()}
    name = options.site_name or (files[0].stem if len(files) == 1 else "") or "Imported site"
    unpacked: list[SourceFile] = []
    try:
        unpacked = unpack(files)
        reading = _read(unpacked, replace(options, answers=answers, site_name=name))
    except InvalidSite as error:
        reading = Reading(problems=error.problems)
    if any(b"\0" not in file.data and not stated_encoding(file.data) for file in unpacked):
        reading.questions.append(ENCODING)
    return reading


def _read(files: list[SourceFile], options: Options) -> Reading:
    if not files:
        refuse(None, "There is no file.", WHAT_IS_TAKEN)
    encoding = options.answers.get(ENCODING.key, "")
    single = read_json(files[0], encoding) if len(files) == 1 and _is_json(files[0]) else None
    if single and _is_site(single.document):
        return single

    # Imported late, so that planning a JSON file starts quickly.
    from inventory.files.spreadsheets import read_spreadsheets
    from inventory.netbox import files as netbox

    if netbox.recognises(files):
        return netbox.read(files, options.answers, options.stored)
    if single:
        _refuse_other_json(files[0], single.document)
        return single
    sheets = [file for file in files if _is_spreadsheet(file, encoding)]
    if not sheets:
        refuse(files[0].name, "This holds no table of a site.", WHAT_IS_TAKEN)
    # A blank answer takes an earlier one back, which means nothing to a sheet.
    reading = read_spreadsheets(sheets, replace(options, answers={k: v for k, v in options.answers.items() if v}))
    reading.notes += [f"{file.name}: left out, as it holds no table." for file in files if file not in sheets]
    return reading


def _is_json(file: SourceFile) -> bool:
    if is_zip(file):
        return False
    return file.suffix == ".json" or (file.suffix not in (".csv", ".tsv") and bool(JSON_START.match(file.data)))


def _is_plan(document: object) -> bool:
    return isinstance(document, dict) and document.keys() >= {"status", "gpus", "bound"}


def _is_site(document: object) -> bool:
    if not isinstance(document, dict) or _is_plan(document):
        return False
    return "site" in document and bool(document.keys() & {"halls", "positions"})


def _refuse_other_json(file: SourceFile, document: object) -> None:
    if _is_plan(document):
        refuse(file.name, "This is a plan, not a site.", "Give the site file from which it was made.")
    if isinstance(document, dict) and document and not document.keys() & SITE_KEYS:
        message = f"This JSON is not a site file. Its keys are {shown(', '.join(document))}."
        refuse(file.name, message, "A site file has `site`, and tables such as `halls` and `positions`.")
    if document is None:
        refuse(file.name, "A site file is one JSON object, not null.", WHAT_IS_TAKEN)


def _is_spreadsheet(file: SourceFile, encoding: str) -> bool:
    if file.data.startswith(OLD_OFFICE):
        message = "This is an old .xls workbook, or one that is protected by a password."
        refuse(file.name, message, "Save it as an .xlsx workbook with no password.")
    if file.suffix in WORKBOOK_SUFFIXES and not is_zip(file) and file.data.lstrip().startswith(b"<"):
        refuse(file.name, "This is a web page or XML under a workbook's name.", "Open it, and save it as .xlsx.")
    if _is_json(file) and _is_site(read_json(file, encoding).document):
        refuse(file.name, "A JSON site file is a whole site, so it goes alone.", "Import the other files after it.")
    if file.suffix == ".txt" and not _is_json(file):
        return not is_prose(file, encoding)
    return not _is_json(file) and file.suffix not in (".yaml", ".yml", ".md", ".pdf")
