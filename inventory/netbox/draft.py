"""The site as it is being put together, with the questions that come up on the way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from inventory.files.model import Answers, Question, Reading
from inventory.netbox import marks
from inventory.netbox.items import Item, read_number
from inventory.sitefile.fields import Record
from inventory.sitefile.limits import MAX_NAME_LENGTH
from inventory.sitefile.problems import Problem, did_you_mean

NAMES_LISTED = 8
# Where a field of a record came from, for a problem that validation finds later.
COLUMNS = {"height_u": "u_height", "position_u": "position", "volts": "voltage", "amps": "amperage"}


class Draft:
    def __init__(self, reading: Reading, answers: Answers, stored_site: Mapping[str, Any] | None) -> None:
        self.reading = reading
        self.document: Record = {"format": 1}
        self.assumed: list[str] = []
        self._is_update = stored_site is not None
        self._earlier = marks.answers_of(stored_site or {})
        self._given = {key: text for key, value in answers.items() if (text := str(value).strip())}
        self._answers = {**self._earlier, **self._given}
        self._names: set[tuple[str, str]] = set()
        self._copies: dict[tuple[str, str], int] = {}

    def add(self, table: str, source: Item | None = None, /, **fields: Any) -> Record:
        record = {name: value for name, value in fields.items() if value is not None and value not in ("", [])}
        records = self.document.setdefault(table, [])
        if source:
            columns = source.origin.columns
            named = {name: columns[own] for name in record if (own := COLUMNS.get(name, name)) in columns}
            self.reading.origins[table, len(records)] = source.origin._replace(columns=named)
        records.append(record)
        return record

    def add_named(self, table: str, source: Item, name: str, /, **fields: Any) -> Record:
        external_id = marks.external_id(source.kind.removesuffix("s"), source.id)
        return self.add(table, source, name=self.unique(table, name), external_id=external_id, **fields)

    def unique(self, table: str, name: str) -> str:
        name = stem = name[: MAX_NAME_LENGTH - 10].strip()
        while (table, name) in self._names:
            self._copies[table, stem] = self._copies.get((table, stem), 1) + 1
            name = f"{stem} ({self._copies[table, stem]})"
        self._names.add((table, name))
        return name

    def note(self, sentence: str, names: Sequence[str] | None = None) -> None:
        """With `names`, only if there are any."""
        if names is None:
            self.reading.notes.append(sentence)
        elif names:
            self.reading.notes.append(f"{sentence}: {listed(names)}.")

    def fault(self, message: str, remedy: str, **place: Any) -> None:
        self.reading.problems.append(Problem(message=message, remedy=remedy, **place))

    def is_answered(self, key: str) -> bool:
        return bool(self._answers.get(key))

    def _ask(self, question: Question) -> None:
        if earlier := self._earlier.get(question.key):
            question = replace(question, default=earlier, help="The default is the answer at this site's last import.")
        self.reading.questions.append(question)

    def answers_used(self) -> dict[str, str]:
        return {asked.key: self._answers[asked.key] for asked in self.reading.questions if self.is_answered(asked.key)}

    def ask_site_name(self, default: str, help: str) -> None:
        """A site that is being updated keeps its name."""
        if not self._is_update:
            self._ask(Question("site", "Name of the new site", default, help))
            self.document["site"] = self._answers.get("site") or default

    def ask_choice(self, key: str, label: str, choices: Iterable[str], default: str, help: str) -> str:
        choices = tuple(choices)
        self._ask(Question(key, label, default, help, choices=choices))
        answer = self._answers.get(key) or default
        if answer and answer not in choices:
            remedy = f"{did_you_mean(answer, choices)}The choices are {listed(choices)}."
            self.fault(f"{label}: '{answer[:100]}' is not a choice.", remedy, field=key, value=answer)
            return default
        return answer

    def ask_optional(
        self, key: str, label: str, unit: str, default: float | None, help: str, *, most: float | None = None
    ) -> float | None:
        shown = "" if default is None else f"{round(default, 2):.2f}".rstrip("0").rstrip(".")
        self._ask(Question(key, label, shown, help, unit))
        answer = self._answers.get(key)
        if answer:
            try:
                number = read_number(answer, unit)
                if most is None or number <= most:
                    return number
                raise ValueError(f"This is more than {most:g}.")
            except ValueError as error:
                self.fault(
                    f"{label}: {error}", "Give a plain number, or none for the default.", field=key, value=answer
                )
        if not shown:
            return None
        if default:
            self.assumed.append(f"{label}: {shown} {unit}".strip())
        return read_number(float(shown), "")

    def ask_number(self, key: str, label: str, unit: str, default: float, help: str, **bounds: float) -> float:
        return self.ask_optional(key, label, unit, default, help, **bounds) or 0

    def note_unasked(self) -> None:
        asked = {"encoding", "site", *(question.key for question in self.reading.questions)}
        unasked = [key for key in self._given if key not in asked]
        self.note("These answers fit no question and are not used", unasked)


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMES_LISTED:,} more" if len(names) > NAMES_LISTED else ""
    return ", ".join(names[:NAMES_LISTED]) + more
