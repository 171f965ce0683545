"""Options that change a file's scenario for one run. They derive from the schema, whose validation judges them."""

import argparse
import csv
from collections.abc import Callable
from typing import Any

from inventory.sitefile.cluster_schema import FABRIC
from inventory.sitefile.schema import SCENARIO, SCENARIO_TABLES, Document, Kind, Record

FIELDS = [field for field in SCENARIO.fields if field.name != "name"]
# Option: its table, the fields in order, and how many of them must be given.
RECORD_OPTIONS = {
    "--supply": ("profile_supply", ("server_profile", "servers"), 2),
    "--pin": ("pins", ("hall", "row", "number", "build", "servers"), 5),
    "--pin-support": ("pins", ("hall", "row", "number", "support"), 4),
    "--order": ("orders", ("name", "build", "racks", "servers", "scope", "priority"), 5),
}


def add_scenario_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("scenario", "These replace or add to what the file's scenario says.")
    for field in FIELDS:
        how: dict[Kind, dict[str, Any]] = {
            Kind.BOOL: {"action": argparse.BooleanOptionalAction},
            Kind.CHOICE: {"choices": field.choices},
            Kind.COUNT: {"type": int, "metavar": "N"},
            Kind.SHARE: {"type": share, "metavar": "SHARE"},
            Kind.NUMBER: {"type": float, "metavar": "NUMBER"},
            Kind.DATE: {"metavar": "YYYY-MM-DD"},
            Kind.LIST: {"type": cells, "action": "extend", "metavar": "NAME,..."},
        }
        group.add_argument(f"--{field.name.replace('_', '-')}", help=field.help.replace("%", "%%"), **how[field.kind])
    group.add_argument("--fabric", choices=FABRIC.by_name["kind"].choices, help="Plan a fabric of this kind.")
    for option, (table, names, needed) in RECORD_OPTIONS.items():
        group.add_argument(
            option,
            dest=table,
            action="append",
            type=record_reader(table, names, needed),
            metavar=",".join(names).upper(),
            help=f"{SCENARIO_TABLES[table].help} Repeat for more.",
        )


def share(text: str) -> float:
    """`0.05` or `5%`."""
    return round(float(text[:-1]) / 100, 12) if text.endswith("%") else float(text)


def cells(text: str) -> list[str]:
    """Split at commas. A name that holds one goes in double quotes, as in CSV."""
    return [cell.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for cell in row]


def record_reader(table: str, names: tuple[str, ...], needed: int) -> Callable[[str], Record]:
    fields = SCENARIO_TABLES[table].by_name

    def record(text: str) -> Record:
        values = cells(text)
        if not needed <= len(values) <= len(names):
            raise argparse.ArgumentTypeError(f"give {', '.join(names[:needed])}, separated by commas")
        pairs = zip(names, values, strict=False)
        return {name: int(value) if fields[name].kind is Kind.COUNT else value for name, value in pairs}

    return record


def changed_scenario(scenario: Document, arguments: argparse.Namespace) -> Document:
    given = {field.name: value for field in FIELDS if (value := getattr(arguments, field.name)) is not None}
    if "target_gpus" in given:
        given.setdefault("objective", "target")
    elif given.get("choose_caps"):
        given.setdefault("objective", "throughput")
    if arguments.fabric:
        given["fabric"] = scenario.get("fabric", {}) | {"kind": arguments.fabric}
    changed = dict(scenario)
    if given.get("objective", "target") != "target":
        changed.pop("target_gpus", None)
    if given.get("objective", "throughput") != "throughput":
        changed.pop("choose_caps", None)
    for name in {table for table, _, _ in RECORD_OPTIONS.values()}:
        if added := getattr(arguments, name):
            key_of = SCENARIO_TABLES[name].key_of
            replaced = set(map(key_of, added))
            changed[name] = [record for record in scenario.get(name, []) if key_of(record) not in replaced] + added
    return changed | given
