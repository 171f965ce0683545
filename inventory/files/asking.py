"""The one way in which a reader asks for what the files do not say."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from inventory.files.model import Answers, Question, Reading
from inventory.files.numbers import POINT, parse_written
from inventory.files.units import find_unit
from inventory.sitefile.fields import Record
from inventory.sitefile.problems import InputProblem, did_you_mean, shown
from inventory.sitefile.provenance import assume
from inventory.sitefile.sizes import MAX_NUMBER
from inventory.sitefile.values import whole_if_can

YES, NO = "yes", "no"
NAMES_LISTED = 8
# Topics, in the order in which a form shows them. Any other is about reading the files, and comes first.
SITE, HALLS, FLOOR, POWER, SERVERS, DRAWS, WEIGHTS = TOPICS = (
    "Site",
    "Halls",
    "Free floor",
    "Power",
    "What to plan",
    "Unknown draws",
    "Weights",
)


class Asker:
    """`earlier` are the answers at the site's last import. They hold until one is given anew, or given blank.

    Each `about` is passed on to the Question: its topic, stake_kw, subject and heading.
    """

    def __init__(self, reading: Reading, answers: Answers, earlier: Answers | None = None) -> None:
        self.reading = reading
        self._given = {key: str(value).strip() for key, value in answers.items()}
        self._earlier = {key: text for key, text in (earlier or {}).items() if self._given.get(key) != ""}
        self._answers = {key: text for key, text in (self._earlier | self._given).items() if text}
        self.asked: set[str] = set()

    def is_answered(self, key: str) -> bool:
        return key in self._answers

    def is_changed(self, key: str) -> bool:
        """Whether this import gives the answer anew or takes it back."""
        return key in self._given and self._given[key] != self._earlier.get(key)

    def answers_used(self) -> dict[str, str]:
        return {asked.key: self._answers[asked.key] for asked in self.reading.questions if self.is_answered(asked.key)}

    def accept(self, *keys: str) -> None:
        """These questions do not arise, but an answer to one is no mistake."""
        self.reading.accepted.update(keys)

    def assume_unless_answered(self, key: str, record: Record, field: str, why: str) -> None:
        if not self.is_answered(key) and record.get(field) is not None:
            assume(record, field, why)

    def fault(self, message: str, remedy: str, **place: Any) -> None:
        problem = InputProblem(message=message, remedy=remedy, **place)
        if problem not in self.reading.problems:
            self.reading.problems.append(problem)

    def ask_text(self, key: str, label: str, default: str, help: str, **about: Any) -> str:
        return self._ask(Question(key, label, default, help, **about)) or default

    def ask_choice(self, key: str, label: str, choices: Iterable[str], default: str, help: str, **about: Any) -> str:
        choices = tuple(choices)
        answer = self._ask(Question(key, label, default, help, choices=choices, **about))
        if not answer or answer in choices:
            return answer or default
        if len(alike := [choice for choice in choices if choice.casefold() == answer.casefold()]) == 1:
            return alike[0]
        if key in self._given:
            remedy = f"{did_you_mean(answer, choices)}The choices are {listed(choices)}."
            self.fault(f"{label}: '{answer[:100]}' is not a choice.", remedy, field=key, value=answer)
        else:  # The files have changed since it was given.
            del self._answers[key]
            self.reading.questions[-1] = Question(key, label, default, help, choices=choices, **about)
        return default

    def ask_yes(self, key: str, label: str, default: bool, help: str, **about: Any) -> bool:
        return self.ask_choice(key, label, (YES, NO), YES if default else NO, help, **about) == YES

    def ask_optional(
        self,
        key: str,
        label: str,
        unit: str,
        default: float | None,
        help: str,
        *,
        most: float = MAX_NUMBER,
        whole: bool = False,
        **about: Any,
    ) -> float | None:
        default = None if default is None else whole_if_can(round(float(default), 2))
        if answer := self._ask(Question(key, label, "" if default is None else str(default), help, unit, **about)):
            try:
                return _number(answer, unit, most, whole)
            except ValueError as error:
                remedy = "Give a plain number, or none for the default."
                self.fault(f"{label}: {error}", remedy, field=key, value=answer)
        return default

    def ask_number(self, key: str, label: str, unit: str, default: float, help: str, **about: Any) -> float:
        return self.ask_optional(key, label, unit, default, help, **about) or 0

    def _ask(self, question: Question) -> str:
        """A question shows once, however often it is asked."""
        if question.key not in self.asked:
            self.asked.add(question.key)
            if earlier := self._earlier.get(question.key):
                question = replace(question, default=earlier, is_earlier=True)
            self.reading.questions.append(question)
        return self._answers.get(question.key, "")


def written_amount(text: object) -> tuple[Decimal, str]:
    """A number and the unit after it. Beside a unit, a point is a decimal point: NetBox writes 185.455 kg."""
    if not isinstance(text, str) or (written := parse_written(text)) is None:
        raise ValueError("This is not a number.")
    amounts = sorted(set(written.readings.values()))
    if len(amounts) > 1 and not (written.rest and POINT in text):
        raise ValueError(f"This may be {amounts[0].normalize():f} or {amounts[1].normalize():f}.")
    return amounts[0], written.rest


def _number(answer: str, unit: str, most: float, whole: bool) -> float:
    amount, given = written_amount(answer)
    amount *= size_of(given or unit, unit)
    if amount < 0:
        raise ValueError("This number is negative.")
    if amount > most:
        raise ValueError(f"This is more than {most:,}.")
    if whole and amount % 1:
        raise ValueError("This is not a whole number.")
    return whole_if_can(round(float(amount), 6))


def size_of(given: str, wanted: str) -> Decimal:
    if given == wanted:
        return Decimal(1)
    source, target = find_unit(given), find_unit(wanted)
    if source is None or target is None or source.measure != target.measure:
        raise ValueError(f"'{given}' does not belong after this number{f', which is in {wanted}' * bool(wanted)}.")
    return source.size / target.size


def answers_in(stored: Mapping[str, Any] | None, field: str) -> dict[str, str]:
    """The answers that an earlier import kept in an x_ field of the site."""
    answers = (stored or {}).get(field)
    return {key: str(value) for key, value in answers.items()} if isinstance(answers, dict) else {}


def check_answers(reading: Reading, answers: Answers) -> None:
    """An answer that fits no question is a mistake, and what it meant to say would be missing from the site."""
    known = {question.key for question in reading.questions} | reading.accepted
    sheets = tuple(f"{sheet.title}:" for sheet in reading.sheets)
    for key, value in answers.items():
        if value and key not in known and not key.startswith(sheets):
            keys = [question.key for question in reading.questions] + [f"{title}table" for title in sheets]
            remedy = f"The keys are {listed(keys)}." if keys else "These files raise none, so leave it out."
            message = f"The answer '{shown(key)}' fits no question."
            reading.problems.append(InputProblem(message=message, remedy=did_you_mean(key, keys) + remedy, value=value))


def listed(names: Iterable[object]) -> str:
    texts = list(map(str, names))
    more = f" and {len(texts) - NAMES_LISTED:,} more" if len(texts) > NAMES_LISTED else ""
    return ", ".join(texts[:NAMES_LISTED]) + more


def counted(count: int, word: str) -> str:
    return f"{count:,} {word}{'s' * (count != 1)}"
