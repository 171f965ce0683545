"""Turns untrusted input into a validated document, or lists everything that is wrong with it."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from inventory.sitefile import sizes
from inventory.sitefile.candidate import Candidate
from inventory.sitefile.checks.circuits import check_circuits
from inventory.sitefile.checks.cluster import check_cluster, check_switch_models
from inventory.sitefile.checks.dates import check_dates, check_roadmap
from inventory.sitefile.checks.equipment import check_equipment, check_weights
from inventory.sitefile.checks.mounting import check_mounting
from inventory.sitefile.checks.names import check_names
from inventory.sitefile.checks.overrides import check_overrides
from inventory.sitefile.checks.positions import check_floor
from inventory.sitefile.checks.scenario import check_scenario
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.problems import InputProblem, InvalidSite
from inventory.sitefile.provenance import current_notes
from inventory.sitefile.schema import (
    FORMAT,
    NEWEST_FORMAT,
    SCENARIO,
    SCENARIO_SECTIONS,
    SCENARIO_TABLES,
    SITE,
    TABLES,
    format_of,
)
from inventory.sitefile.values import is_blank, sort_of

_IN_SCENARIO = SCENARIO_TABLES | SCENARIO_SECTIONS


def validate(raw: Any, *, other_scenarios: Sequence[Record] = ()) -> Document:
    """Returns a new document with the records in the order given, followed by any copied from the catalogue.

    `other_scenarios` are checked against the site as well, and are not part of the result.
    """
    check_outline(raw)
    candidate = Candidate()
    _check_site(candidate, raw)
    scenario = _check_scenario(candidate, raw["scenario"]) if has_scenario(raw) else None
    for other in other_scenarios:
        _check_other_scenario(candidate, other)
    check_weights(candidate, "rack_types")
    candidate.findings.raise_any()
    for name, table in TABLES.items():
        for field in table.by_name.keys() & {"sources", "assumed"}:
            for _, record in candidate.each(name, field):
                _drop_stale_notes(record, field)
    document = {"format": FORMAT} | candidate.tables["site"][0] | _filled(candidate, TABLES)
    if scenario:
        document["scenario"] = scenario
    return document | {"format": format_of(document)}


def check_outline(raw: Any) -> None:
    """Refuses, before any work is done, what is no site file, is too new or is too large."""
    if not isinstance(raw, dict):
        message = f"A site file is one JSON object, not {sort_of(raw)}."
        raise InvalidSite([InputProblem(message=message, remedy='Start with {"format": 1, "site": "its name", ...}.')])
    version = raw.get("format")
    if isinstance(version, int | float) and version > NEWEST_FORMAT:
        message = f"The file has a newer format than this Hallplan reads, which is format {NEWEST_FORMAT}."
        problem = InputProblem(table="site", field="format", value=version, message=message, remedy="Upgrade Hallplan.")
        raise InvalidSite([problem])
    holders = [raw, raw["scenario"]] if isinstance(raw.get("scenario"), dict) else [raw]
    count = sum(len(table) for holder in holders for table in holder.values() if isinstance(table, list | tuple))
    if count > sizes.MAX_RECORDS:
        message = f"The site has {count:,} records; the limit is {sizes.MAX_RECORDS:,}."
        raise InvalidSite([InputProblem(message=message, remedy="Split it into several sites.")])


def has_scenario(raw: Document) -> bool:
    scenario = raw.get("scenario")
    return not (all(map(is_blank, scenario.values())) if isinstance(scenario, dict) else is_blank(scenario))


def _check_site(candidate: Candidate, raw: Document) -> None:
    candidate.read_record(SITE, raw, nested=[*TABLES, "scenario"])
    for table in TABLES.values():
        candidate.read_table(table, raw.get(table.name))
    check_names(candidate, TABLES.values())
    check_floor(candidate)
    check_equipment(candidate)
    check_circuits(candidate)
    check_mounting(candidate)
    check_switch_models(candidate)
    check_dates(candidate)


def _check_scenario(candidate: Candidate, raw: Any) -> Record:
    for name in ("scenario", *_IN_SCENARIO):
        candidate.clear(name)
    candidate.read_record(SCENARIO, raw, nested=_IN_SCENARIO)
    if not isinstance(raw, dict):
        return {}
    for table in SCENARIO_TABLES.values():
        candidate.read_table(table, raw.get(table.name))
    for section in SCENARIO_SECTIONS.values():
        if not is_blank(raw.get(section.name)):
            candidate.read_record(section, raw[section.name])
    check_names(candidate, [SCENARIO, *_IN_SCENARIO.values()])
    check_scenario(candidate)
    check_overrides(candidate)
    check_cluster(candidate)
    check_roadmap(candidate)
    sections = {name: records[0] for name, records in _filled(candidate, SCENARIO_SECTIONS).items()}
    return candidate.tables["scenario"][0] | _filled(candidate, SCENARIO_TABLES) | sections


def _check_other_scenario(candidate: Candidate, scenario: Record) -> None:
    problems, known = candidate.findings.problems, len(candidate.findings.problems)
    _check_scenario(candidate, scenario)
    prefix = f"In the stored scenario '{SCENARIO.value(scenario, 'name')}': "
    problems[known:] = [
        dataclasses.replace(problem, index=None, message=prefix + problem.message) for problem in problems[known:]
    ]


def _filled(candidate: Candidate, tables: dict[str, Any]) -> dict[str, list[Record]]:
    return {name: candidate.tables[name] for name in tables if candidate.tables[name]}


def _drop_stale_notes(record: Record, field: str) -> None:
    record[field] = current_notes(record, field)
    if not record[field]:
        del record[field]
