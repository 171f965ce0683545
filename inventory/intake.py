"""The one way in: tells what some files are, and hands them to the reader for their kind."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from inventory.files.archives import WORKBOOK_SUFFIXES, gather, is_zip, unpack
from inventory.files.asking import NO, YES, Asker, check_answers
from inventory.files.delimited import is_prose
from inventory.files.jsonfile import read_json
from inventory.files.model import Answers, LeftOut, Options, Question, Reading, SourceFile, refuse
from inventory.files.text import CODE_PAGES, FALLBACK, stated_encoding
from inventory.sitefile.fields import Document
from inventory.sitefile.problems import InvalidSite, shown
from inventory.sitefile.schema import SITE, TABLES
from inventory.sitefile.validation import validate
from inventory.sitefile.values import UNSTORABLE

NOT_UTF8 = "The text is not UTF-8. If headers or names look garbled, choose the code page that it was saved in."
ENCODING = Question("encoding", "Text encoding", FALLBACK, NOT_UTF8, choices=CODE_PAGES)
JSON_START = re.compile(rb"[\xef\xbb\xbf\xfe\xff\0\s]*[{\[]")
SITE_KEYS = frozenset({*SITE.by_name, *TABLES, "scenario"})
WHAT_IS_TAKEN = "Give a list of racks or devices, a site file (JSON), a workbook, CSV files or a NetBox export."
LEAVE_OUT = "leave_out:"  # before a file's name, in an answer's key
READ_AS, NETBOX, SHEETS = "read_as", "NetBox export", "spreadsheets"
MOST_CAVEATS, LONGEST_CAVEAT = 40, 700


def read_site(files: Sequence[SourceFile], options: Options) -> Reading:
    """The site as the files give it, not yet validated. What is wrong with them is in its `problems`."""
    answers = {key: value.strip() for key, value in options.answers.items()}
    name = options.site_name or (files[0].stem if len(files) == 1 else "") or "Imported site"
    unwanted = {key.removeprefix(LEAVE_OUT) for key in answers if key.startswith(LEAVE_OUT) and answers[key] == YES}
    names, kept = [file.name for file in files], list[SourceFile]()
    try:
        unpacked = unpack(file for file in files if file.name not in unwanted)
        names = [*(file.name for file in unpacked), *(name for name in names if name in unwanted)]
        kept = [file for file in unpacked if file.name not in unwanted]
        reading = _read(kept, replace(options, answers=answers, site_name=name))
    except InvalidSite as error:
        reading = Reading(problems=error.problems)
    reading.files = list(dict.fromkeys(names))
    reading.left_out += [LeftOut(name, "You left the file out.") for name in reading.files if name in unwanted]
    if any(b"\0" not in file.data and not stated_encoding(file.data) for file in kept):
        reading.questions.append(ENCODING)
    if reading.document is not None and options.strict:
        leaving = (LEAVE_OUT + name for name in reading.files if answers.get(LEAVE_OUT + name) in (YES, NO))
        reading.accepted |= {ENCODING.key, *leaving, *["site"] * (not reading.is_site_file)}
        check_answers(reading, answers)
    _keep_warnings(reading, options)
    return reading


def _keep_warnings(reading: Reading, options: Options) -> None:
    """Stores the warnings as the site's caveats. An update of only a part of the site keeps the earlier ones."""
    reading.warnings = list(dict.fromkeys(map(_as_caveat, reading.warnings)))
    document = reading.document
    if not isinstance(document, dict) or not (reading.warnings or (reading.is_whole and options.updating)):
        return
    earlier = options.current().get("caveats", []) if options.updating and not reading.is_whole else []
    more = len(reading.warnings) - MOST_CAVEATS
    warnings = reading.warnings[:MOST_CAVEATS] + [f"The import gave {more:,} more warnings."] * (more > 0)
    document["caveats"] = list(dict.fromkeys([*(document.get("caveats") or earlier), *warnings])) or None


def _as_caveat(warning: str) -> str:
    """A warning quotes the user's text, and | would cut it in two in a spreadsheet's cell."""
    return UNSTORABLE.sub("?", warning).replace("|", "/")[:LONGEST_CAVEAT]


def _read(files: list[SourceFile], options: Options) -> Reading:
    if not files:
        refuse(None, "There is no file.", WHAT_IS_TAKEN)
    encoding = options.answers.get(ENCODING.key, "")
    single = read_json(files[0], encoding) if len(files) == 1 and _is_json(files[0]) else None
    if single and _is_site(single.document):
        return single

    from inventory.netbox import files as netbox  # Imported late, so that planning a JSON file starts quickly.

    is_netbox = netbox.recognises(files)
    if single and not is_netbox:
        _refuse_other_json(files[0], single.document)
        return single
    # Headers alone may mislead, and then the columns must still be open to mapping.
    asked = Reading(accepted={READ_AS})
    if is_netbox and all(file.suffix in (".csv", ".tsv") for file in files):
        help = "The headers are like NetBox's. As spreadsheets, each column can be mapped."
        kind = Asker(asked, options.answers).ask_choice(READ_AS, "Read the files as", (NETBOX, SHEETS), NETBOX, help)
        is_netbox = kind == NETBOX
    try:
        reading = netbox.read(files, options.answers, options.stored) if is_netbox else _read_sheets(files, options)
    except InvalidSite as error:
        reading = Reading(problems=error.problems)
    reading.is_whole |= is_netbox and bool(reading.document and reading.document.get("positions"))
    reading.questions += asked.questions
    reading.problems += asked.problems
    reading.accepted |= asked.accepted
    return reading


def _read_sheets(files: list[SourceFile], options: Options) -> Reading:
    from inventory.files.spreadsheets import read_spreadsheets
    from inventory.lists.conversion import complete

    sheets = [file for file in files if _is_spreadsheet(file, options.answers.get(ENCODING.key, ""))]
    if not sheets:
        refuse(files[0].name, "This holds no table of a site.", WHAT_IS_TAKEN)
    # A blank answer takes an earlier one back, which means nothing to a sheet.
    reading = read_spreadsheets(sheets, replace(options, answers={k: v for k, v in options.answers.items() if v}))
    reading.notes += [f"{file.name}: left out, as it holds no table." for file in files if file not in sheets]
    complete(reading, options)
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
    if file.suffix in WORKBOOK_SUFFIXES and not is_zip(file) and file.data.lstrip().startswith(b"<"):
        refuse(file.name, "This is a web page or XML under a workbook's name.", "Open it, and save it as .xlsx.")
    if _is_json(file) and _is_site(read_json(file, encoding).document):
        refuse(file.name, "A JSON site file is a whole site, so it goes alone.", "Import the other files after it.")
    if file.suffix == ".txt" and not _is_json(file):
        return not is_prose(file, encoding)
    return not _is_json(file) and file.suffix not in (".yaml", ".yml", ".md", ".pdf")


def load_site(
    path: Path | str | Sequence[Path | str],
    answers: Answers | None = None,
    on_note: Callable[[str], object] | None = None,
) -> Document:
    """The validated site in a file, a folder or several files. Raises InvalidSite with every problem.

    `on_note` hears of all that was left out or assumed, also when the site is then refused.
    """
    files, options = from_paths(path, answers or {})
    reading = read_site(files, options)
    if on_note:
        for note in reading.remarks(options.answers):
            on_note(note)
    document = reading.checked_by(validate)
    if on_note and not reading.is_site_file:
        from inventory.lists.reconciling import reconcile, sentences

        for sentence in sentences(reconcile(reading, document)):
            on_note(sentence)
    return document


def from_paths(path: Path | str | Sequence[Path | str], answers: Answers) -> tuple[list[SourceFile], Options]:
    paths = [Path(path)] if isinstance(path, Path | str) else [Path(each) for each in path]
    folder = paths[0].resolve().name if len(paths) == 1 and paths[0].is_dir() else ""
    return gather(paths), Options(answers, site_name=folder)
