"""Problems name fields, tables and units as a file does, such as `max_kg`. Pages say them as their forms do."""

import re

from inventory.sitefile.fields import Field, Kind
from inventory.sitefile.overrides import LIMITS
from inventory.sitefile.problems import InputProblem, printable
from inventory.sitefile.schema import ALL_TABLES, BUILDS, POSITIONS, RACKS, SCENARIO, SCENARIO_SECTIONS, SITE
from planner.accounts.units.conversion import AMOUNT_IN_A_SENTENCE, shown
from planner.accounts.units.fields import to_shown

KNOWN = SCENARIO_SECTIONS | {SCENARIO.name: SCENARIO, SITE.name: SITE} | ALL_TABLES
# Where tables give one name different labels, the last wins.
LABELS = {
    field.name: field.label for table in (*KNOWN.values(), BUILDS, POSITIONS, RACKS, SITE) for field in table.fields
}
# What stands in quotes is the user's own text. An apostrophe follows a letter, and so opens nothing.
QUOTED = re.compile(r"((?<!\w)'.*?'(?!\w))")
FILE_WORD = re.compile(r"\b[a-z]+(?:_[a-z]+)+\b")
SHARE = re.compile(r"(?<![\w.])(0\.\d+|1)(?![\w%]|\.\d)")
UNIT_ASKED_FOR = re.compile(r"(?<=\bin )(kg|m|CFM)\b")


def limit_title(name: str) -> str:
    """What a page calls one of the limits that a what-if may set."""
    words = LIMITS[name].wording.removeprefix("the ").split(" {")[0].removesuffix(" in hall").removesuffix(" of")
    return f"{words[0].upper()}{words[1:]}"


def in_form_words(text: str, table: str | None) -> str:
    own = {field.name: field.label for field in KNOWN[table].fields} if table in KNOWN else {}
    labels = {name: limit_title(name) for name in LIMITS} | LABELS | own

    def word(match: re.Match[str]) -> str:
        if match[0] in labels:
            return f"“{labels[match[0]]}”"
        return match[0].replace("_", " ") if match[0] in KNOWN else match[0]

    pieces = QUOTED.split(text)
    pieces[::2] = [_in_page_units(FILE_WORD.sub(word, piece)) for piece in pieces[::2]]
    return "".join(pieces)


def _in_page_units(text: str) -> str:
    def amount(match: re.Match[str]) -> str:
        name = shown(None, match[2])[1]
        return match[0] if name == match[2] else f"{to_shown(float(match[1].replace(',', '')), match[2]):,f} {name}"

    return UNIT_ASKED_FOR.sub(lambda unit: shown(None, unit[0])[1], AMOUNT_IN_A_SENTENCE.sub(amount, text))


def sentence_of(problem: InputProblem) -> str:
    """For where the page already shows the place."""
    field = _field_of(problem)
    remedy = in_per_cent(problem.remedy) if field and field.kind is Kind.SHARE else problem.remedy
    return printable(in_form_words(f"{problem.message} {remedy}".strip(), problem.table))


def in_per_cent(text: str) -> str:
    return SHARE.sub(lambda share: f"{float(share[0]) * 100:g}%", text)


def _field_of(problem: InputProblem) -> Field | None:
    table = KNOWN.get(problem.table or "")
    return table.by_name.get(problem.field or "") if table else None


def place_of(problem: InputProblem) -> str:
    """Such as `Build dgx, most servers`."""
    if (table := KNOWN.get(problem.table or "")) is None:
        return problem.place
    field = _field_of(problem)
    # The first letter of an abbreviation stays a capital.
    label = field and (field.label[0].lower() + field.label[1:] if field.label[1:2].islower() else field.label)
    record = f"{table.label.capitalize()} {problem.record or ''}".strip()
    return printable(f"{record}, {label}" if label else record)


def in_words(problem: InputProblem) -> str:
    """The problem with its place, in a form's words. `str(problem)` uses a file's."""
    place = place_of(problem)
    return f"{place}: {sentence_of(problem)}" if place else sentence_of(problem)
