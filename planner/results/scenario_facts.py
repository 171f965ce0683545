"""A scenario as it was planned, in the words of its form."""

from collections.abc import Iterator

from inventory.sitefile.fields import Document, Field, Record, Table
from inventory.sitefile.schema import BUILDS, PINS, SCENARIO, SCENARIO_SECTIONS, SCENARIO_TABLES, SUPPORT
from optimizer.cluster.settings import FABRIC_NAMES
from optimizer.site.words import counted
from planner.planning.wording import DRAWS, OBJECTIVES
from planner.ui.tags import spelled

CHOICES = {"objective": OBJECTIVES, "draw": DRAWS, "kind": FABRIC_NAMES}
UNSHOWN = ("description", "sources", "assumed", "external_id")
PINS_SHOWN = 40


def labelled(value: object, field: Field) -> str:
    if field.choices:
        return CHOICES.get(field.name, {}).get(str(value), str(value).replace("_", " "))
    return spelled(value, field)


def in_brief(table: Table, record: Record, without: tuple[str, ...] = ()) -> str:
    """The record's own figures, but for those that name it."""
    fields = [field for field in table.fields if field.name not in (*table.key, *UNSHOWN, *without)]
    return "; ".join(f"{each.label}: {labelled(record[each.name], each)}" for each in fields if each.name in record)


def scenario_facts(scenario: Document) -> Iterator[tuple[str, str]]:
    """What-if overrides are left out: they stand at the top of every page."""
    for field in SCENARIO.fields:
        if (value := SCENARIO.value(scenario, field.name)) is not None:
            yield field.label, labelled(value, field)
    for build in scenario.get("builds", ()):
        rest = in_brief(BUILDS, build, without=("server_profile", "rack_type"))
        yield f"Build {build['name']}", f"{build['server_profile']} in {build['rack_type']}" + f". {rest}" * bool(rest)
    for rule in scenario.get("support", ()):
        each, scope = spelled(rule["power_kw"], SUPPORT.by_name["power_kw"]), rule.get("scope")
        per_gpus = rule.get("per_gpus")
        how_many = f" for each {per_gpus:,} GPUs in a {scope}" if per_gpus else f", as many as each {scope} needs"
        yield f"Support {rule['name']}", each + (how_many if scope else ", only where a lineup, order or pin has it")
    for name, table in SCENARIO_TABLES.items():
        for record in scenario.get(name, ()) if name not in ("builds", "support", "pins", "overrides") else ():
            yield f"{table.label.capitalize()} {table.title_of(record)}", in_brief(table, record)
    yield from _pins(scenario.get("pins", []))
    for name, table in SCENARIO_SECTIONS.items():
        if name in scenario:
            yield table.label.capitalize(), in_brief(table, scenario[name]) or "The defaults"


def _pins(pins: list[Record]) -> Iterator[tuple[str, str]]:
    for pin in pins[:PINS_SHOWN]:
        contents = f"Support rack {pin['support']}" if "support" in pin else ""
        if "lineup" in pin:
            contents = f"Lineup {pin['lineup']}" + ", turned round" * pin.get("reversed", False)
        yield f"Pin {PINS.title_of(pin)}", contents or f"{counted(pin['servers'], 'server')} of build {pin['build']}"
    if len(pins) > PINS_SHOWN:
        yield "More pins", f"{len(pins) - PINS_SHOWN:,}, which the workbook's list of racks marks"
