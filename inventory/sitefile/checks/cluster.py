"""The cluster's settings describe something that can be built, in a size that can be worked out."""

import copy

from inventory.sitefile import sizes
from inventory.sitefile.candidate import Candidate
from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.cluster_schema import FABRIC, FAILURES, RESERVED_SUPPORT_NAMES, STORAGE

# Table, field, and the range that it must keep to.
RANGES = (
    *((table, "width_positions", 1, sizes.MAX_WIDTH_POSITIONS) for table in ("rack_types", "racks", "support")),
    ("scenario", "measured_factor", 1, 10),
    ("switch_models", "ports", 4, 4096),
    ("switch_models", "port_gbps", 25, 6400),
    ("fabric", "nic_gbps", 25, 6400),
    ("fabric", "rails", 1, 72),
    ("fabric", "oversubscription", 1, 1000),
    ("fabric", "uplink_ratio", 1, 4),
    ("failures", "spare_confidence", 0.5, 0.999999),
    ("failures", "save_seconds", 0.001, 86_400),
    ("failures", "checkpoint_minutes", 0.01, 1_000_000),
    ("failures", "early_life_factor", 0.001, 1000),
    ("failure_modes", "rate", 0, 10_000),
    ("jobs", "parameters_billions", 0.000001, 1_000_000),
    ("jobs", "tokens_billions", 0.000001, 1_000_000_000),
    ("jobs", "mfu", 0.001, 1),
)
MOST_RECORDS = {"jobs": 500, "failure_modes": 500, "periods": sizes.MAX_PERIODS}


def check_switch_models(candidate: Candidate) -> None:
    _check_ranges(candidate, {"switch_models", "rack_types", "racks"})


def check_cluster(candidate: Candidate) -> None:
    _check_ranges(candidate, {"scenario", "support", "fabric", "failures", "failure_modes", "jobs"})
    for name, most in MOST_RECORDS.items():
        if len(candidate.tables[name]) > most:
            candidate.report(name, most, None, f"A scenario holds at most {most} of these.", "Merge or remove some.")
    for index, rule in candidate.each("support", "name"):
        if rule["name"] in RESERVED_SUPPORT_NAMES and (candidate.tables["fabric"] or candidate.tables["storage"]):
            message = "The fabric's or storage's own racks have this name."
            candidate.report("support", index, "name", message, "Rename it.")
    if candidate.tables["fabric"]:
        _copy_default_switches(candidate)
    for table, field in ((STORAGE, "location"), (FAILURES, "early_life_factor")):
        # In a spreadsheet an empty record would be no record, so one default is written out.
        if candidate.tables[table.name] == [{}]:
            candidate.tables[table.name][0][field] = table.by_name[field].default


def _check_ranges(candidate: Candidate, tables: set[str]) -> None:
    for table, field, least, most in RANGES:
        for index, record in candidate.each(table, field) if table in tables else ():
            if not least <= record[field] <= most:
                message = "It is out of range."
                candidate.report(table, index, field, message, f"Give a value from {least:,} to {most:,}.")


def _copy_default_switches(candidate: Candidate) -> None:
    """Those of both kinds, so that a comparison of the two never changes its answer either."""
    for field in FABRIC.references:
        if field.name not in candidate.tables["fabric"][0] and field.default not in candidate.named("switch_models"):
            candidate.append("switch_models", copy.deepcopy(CATALOGUE["switch_models"][field.default]))
