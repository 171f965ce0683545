"""JSON, read strictly: nothing in the file may be dropped without a word."""

import json
from collections import Counter
from typing import Any

from inventory.files.grid import Budget
from inventory.files.model import Reading, SourceFile, refuse
from inventory.files.text import decode
from inventory.sitefile.problems import InputProblem, shown
from inventory.sitefile.sizes import MAX_PROBLEMS

OBJECTS_PER_RECORD = 4


def read_json(file: SourceFile, encoding: str = "") -> Reading:
    """NaN and Infinity pass here, so that validation can name their table, record and field."""
    text = decode(file, encoding)
    if not text.strip():
        refuse(file.name, "The file is empty.", "Give a site file with at least `site` and `halls`.")
    # Checked before parsing, which needs many times the text's size. x_ fields may hold objects of their own.
    Budget().spend(file.name, (text.count("{") + text.count("[")) // OBJECTS_PER_RECORD, text.count(","))
    problems: list[InputProblem] = []

    def build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        built = dict(pairs)
        if len(built) < len(pairs) and len(problems) < MAX_PROBLEMS:
            problems.extend(_repeated_keys(file, pairs))
        return built

    try:
        document = json.loads(text, object_pairs_hook=build_object)
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 20, 0) : error.pos + 20].strip()
        message = f"This is not valid JSON at line {error.lineno}, character {error.colno}: {error.msg}."
        refuse(file.name, message, _remedy(text, error), value=near)
    except RecursionError:
        refuse(file.name, "The JSON is nested too deeply.", "A site file is tables of flat records.")
    except ValueError:
        refuse(file.name, "The JSON holds a number with thousands of digits.", "Correct that number.")
    return Reading(document=document, problems=problems)


def _repeated_keys(file: SourceFile, pairs: list[tuple[str, Any]]) -> list[InputProblem]:
    name = dict(pairs).get("name")
    return [
        InputProblem(
            file=file.name,
            record=shown(name) if isinstance(name, str) else None,
            field=shown(key),
            message=f"'{shown(key)}' is given {count} times in one object.",
            remedy="Keep one of them.",
        )
        for key, count in Counter(key for key, _ in pairs).items()
        if count > 1
    ]


def _remedy(text: str, error: json.JSONDecodeError) -> str:
    before, rest = text[: error.pos].rstrip(), text[error.pos :].lstrip()
    if not rest or error.msg.startswith("Unterminated"):
        return "The file seems to be cut short. Save or copy it again."
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments. Remove it, or use a `description` or `x_` field."
    if "trailing comma" in error.msg or (before.endswith(",") and rest[0] in "]}"):
        return "Remove the comma before the closing bracket."
    if rest[0] in "'\u201c\u201d\u2018\u2019":
        return 'Put text in straight double quotes (").'
    if error.msg == "Extra data":
        return "A site file is one JSON object. Remove what follows it."
    return "Correct the file at that place."
