"""A preview's questions as form fields, grouped by topic. Those about many like things make a table."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django import forms

from inventory.files.asking import HALLS, TOPICS
from inventory.files.model import Answers, Question
from inventory.files.numbers import parse_written
from planner.accounts.units.conversion import shown, with_units
from planner.accounts.units.fields import to_shown, to_stored

ROWS_SHOWN = 8
OTHER_TOPIC = "Reading the files"
PLAIN_NUMBER = re.compile(r"\d{1,15}(\.\d+)?")
Add = Callable[[str, forms.Field], forms.BoundField]


@dataclass
class Asked:
    question: Question
    field: forms.BoundField
    is_faulty: bool


class ConvertedAnswer(forms.CharField):
    """A bare number is in the page's unit, which is not the question's. The answer that is kept names its unit."""

    def __init__(self, unit: str, default: str, attrs: dict[str, str], **options: Any) -> None:
        self.unit = unit
        widget = forms.TextInput(attrs | {"placeholder": self._as_shown(default)})
        options["initial"] = self._as_shown(options["initial"])
        super().__init__(max_length=1_000, widget=widget, **options)

    def _as_shown(self, answer: str) -> str:
        if PLAIN_NUMBER.fullmatch(number := answer.removesuffix(f" {self.unit}")):
            return f"{to_shown(float(number), self.unit):f}"
        return _with_unit(answer, self.unit)

    def clean(self, value: Any) -> str:
        text = super().clean(value)
        if PLAIN_NUMBER.fullmatch(text):
            return f"{to_stored(float(text), self.unit):.15g} {self.unit}"
        return _with_unit(text, shown(None, self.unit)[1])


def _with_unit(text: str, unit: str) -> str:
    written = parse_written(text)
    return f"{text} {unit}" if written and not written.rest else text


def topics_of(report: dict[str, Any], answers: Answers, add: Add) -> list[dict[str, Any]]:
    """How the files are read comes first, since all else follows from it."""
    faults = {problem["field"] for problem in report.get("problems", ())}
    topics = defaultdict(list)
    for question in (Question(**stored) for stored in report.get("questions", ())):
        field = _field(question, answers)
        if question.key in faults:
            field.widget.attrs["aria-invalid"] = "true"
        topic = question.topic or (TOPICS[0] if question.key == "site" else OTHER_TOPIC)
        topics[topic].append(Asked(question, add(question.key, field), question.key in faults))
    order = sorted(topics, key=lambda topic: TOPICS.index(topic) if topic in TOPICS else -1)
    return [_topic(name, topics[name]) for name in order]


def _field(question: Question, answers: Answers) -> forms.Field:
    """A default only shows in its field. That way, typing or choosing the same value states it."""
    label = f"{question.label} ({shown(None, question.unit)[1]})" if question.unit else question.label
    initial = answers.get(question.key, question.default if question.is_earlier else "")
    help_text = f"{question.help} {'This was your answer at the last import.' * question.is_earlier}".strip()
    options: dict[str, Any] = {"label": label, "help_text": with_units(help_text), "initial": initial}
    attrs = {"aria-label": label} if question.subject else {}
    default = "" if question.is_earlier else question.default
    if question.choices:
        labels = dict(zip(question.choices, question.labels or question.choices, strict=True))
        blank = f"{labels.get(default, default)} (default)" if default else "Not stated"
        return forms.ChoiceField(choices=[("", blank), *labels.items()], widget=forms.Select(attrs), **options)
    if shown(None, question.unit)[1] != question.unit:
        return ConvertedAnswer(question.unit, default, attrs, **options)
    if default and not parse_written(default):
        options["initial"] = initial or default
    return forms.CharField(max_length=1_000, widget=forms.TextInput(attrs | {"placeholder": default}), **options)


def _topic(name: str, asked: list[Asked]) -> dict[str, Any]:
    plain = sorted((each for each in asked if not each.question.subject), key=_by_stake)
    tabled = [each for each in asked if each.question.subject]
    return {
        "name": name,
        "fields": [each.field for each in plain[:ROWS_SHOWN]],
        "more_fields": [each.field for each in plain[ROWS_SHOWN:]],
        "is_faulty": any(each.is_faulty for each in asked),
        "table": _table(name, tabled) if tabled else None,
    }


def _by_stake(asked: Asked) -> float:
    return -(asked.question.stake_kw or 0)


def _heading(question: Question) -> str:
    return f"{question.heading} ({shown(None, question.unit)[1]})" if question.unit else question.heading


def _table(topic: str, asked: list[Asked]) -> dict[str, Any]:
    helps, subjects = defaultdict(set), defaultdict(list)
    for each in asked if topic == HALLS else sorted(asked, key=_by_stake):
        helps[_heading(each.question)].add(each.question.help)
        subjects[each.question.subject].append(each)
    shared = {heading: next(iter(texts)) for heading, texts in helps.items() if len(texts) == 1}
    rows = [row for subject, own in subjects.items() for row in _rows(subject, own, list(helps), shared)]
    if topic == HALLS:  # Data halls come before the other rooms, which have only the one question.
        rows.sort(key=lambda row: sum(map(bool, row["cells"])) == 1)
    return {
        "headings": list(helps),
        "helps": [(heading, text) for heading, text in shared.items() if text],
        "stake": None if all(row["stake_kw"] is None for row in rows) else "Listed" if topic == HALLS else "At stake",
        "rows": rows[:ROWS_SHOWN],
        "more_rows": rows[ROWS_SHOWN:],
        "more_kw": sum(row["stake_kw"] or 0 for row in rows[ROWS_SHOWN:]),
    }


def _rows(subject: str, asked: list[Asked], headings: list[str], shared: dict[str, str]) -> Iterator[dict[str, Any]]:
    """One row, unless two questions have both their subject and their heading in common."""
    while asked:
        cells = {_heading(each.question): each for each in reversed(asked)}
        asked = [each for each in asked if cells[_heading(each.question)] is not each]
        stakes = [each.question.stake_kw for each in cells.values() if each.question.stake_kw is not None]
        yield {
            "subject": subject,
            "stake_kw": max(stakes, default=None),
            "cells": [
                (each := cells.get(name))
                and {"field": each.field, "help": "" if name in shared else each.question.help}
                for name in headings
            ],
        }
