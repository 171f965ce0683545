"""The parts of the docs that are made from the schema and the catalogue.

After changing either, run `python -m tests.inventory.references`.
"""

import json
from pathlib import Path

from inventory.sitefile import sizes as limits
from inventory.sitefile.catalogue import CATALOGUE, display_name, suggested_build
from inventory.sitefile.fields import Kind
from inventory.sitefile.lineups import LINEUPS
from inventory.sitefile.prices import PRICES
from inventory.sitefile.provenance import racking_of, sources_of
from inventory.sitefile.schema import SCENARIO, SCENARIO_SECTIONS, SCENARIO_TABLES, SITE, TABLES

DOCS = Path(__file__).resolve().parents[2] / "docs"
MARK = "<!-- The rest is written by `python -m tests.inventory.references`. -->\n"

KINDS = {
    Kind.NAME: "text",
    Kind.TEXT: "long text",
    Kind.BOOL: "true or false",
    Kind.COUNT: "whole number",
    Kind.NUMBER: "number",
    Kind.HALVES: "halves",
    Kind.SHARE: "0 to 1",
    Kind.DATE: "date",
    Kind.LIST: "list",
    Kind.CURVE: "list of pairs",
}


def grid(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def field_row(field):
    holds = ", ".join(f"`{choice}`" for choice in field.choices) or KINDS[field.kind]
    if field.reference:
        holds = f"{'names' if field.kind is Kind.LIST else 'name'} from `{field.reference}`"
    holds = ", ".join(filter(None, [holds, field.unit, field.positive and "above 0"]))
    if field.required:
        absent = f"required without {field.unless}" if field.unless else "required"
    else:
        absent = "" if field.default is None else f"`{json.dumps(field.default)}`"
    return f"`{field.name}`", holds, absent, field.help


def site_format():
    sizes = [
        ("Records, all tables together", limits.MAX_RECORDS),
        ("Positions", limits.MAX_POSITIONS),
        ("Obstacles in one hall", limits.MAX_OBSTACLES),
        ("Levels of a power, cooling or device tree", limits.MAX_TREE_DEPTH),
        ("Feeds of one position or rack", limits.MAX_FEEDS),
        ("Items of any other list", limits.MAX_LIST_ITEMS),
        ("Points of a cap curve", limits.MAX_CURVE_POINTS),
        ("Characters of a name", limits.MAX_NAME_LENGTH),
        ("Characters of long text", limits.MAX_TEXT_LENGTH),
        ("Levels inside an `x_` field", limits.MAX_EXTRA_DEPTH),
        ("Any number", limits.MAX_NUMBER),
        ("Rack units", limits.MAX_HEIGHT_U),
        ("Altitude, in metres", limits.MAX_ALTITUDE_M),
        ("Problems listed at once", limits.MAX_PROBLEMS),
    ]
    tables = {"Top level": SITE} | {f"`{name}`": table for name, table in TABLES.items()} | {"`scenario`": SCENARIO}
    tables |= {f"`scenario.{name}`": table for name, table in (SCENARIO_TABLES | SCENARIO_SECTIONS).items()}
    parts = ["## Size limits\n", grid(["What", "At most"], [(what, f"{most:,}") for what, most in sizes])]
    parts.append("## Field reference\n")
    for title, table in tables.items():
        parts += [f"### {title}\n", f"{table.help}\n"]
        parts.append(grid(["Field", "Holds", "If absent", "Meaning"], map(field_row, table.fields)))
    return "\n".join(parts)


def catalogue():
    parts = []
    for table, entries in CATALOGUE.items():
        parts.append(f"## {TABLES[table].label[0].upper()}{TABLES[table].label[1:]}s\n")
        for name, record in entries.items():
            parts += [f"### {display_name(name)} (`{name}`)\n", f"{record['description']}{usual_rack(table, name)}\n"]
            figures = [(f"`{field}`", record[field], note) for field, note in sources_of(record).items()]
            if racking := racking_of(record):
                figures.append(("Servers in a rack", f"{racking[0]} to {racking[1]}", racking[2]))
            if price := PRICES.get(table, {}).get(name):
                figures.append(("Default price", f"{price.amount:,} USD", price.source))
            parts.append(grid(["Field", "Value", "Source"], figures))
    lineups = [
        (each.title, each.gpus, each.positions, f"{each.power_kw:,.0f}", each.source, each.network_source or "none")
        for each in LINEUPS.values()
    ]
    parts += ["## Lineups\n", grid(["Lineup", "GPUs", "Positions", "kW", "Source", "Network racks"], lineups)]
    return "\n".join(parts)


def usual_rack(table, name):
    build = suggested_build(name)
    return f" Usually {build['max_servers']} to a rack of type `{build['rack_type']}`." * (table == "server_profiles")


PAGES = {"site-format.md": site_format, "catalogue.md": catalogue}


def current_text(page):
    return (DOCS / page).read_text(encoding="utf-8").split(MARK)[0] + MARK + "\n" + PAGES[page]()


if __name__ == "__main__":
    for page in PAGES:
        (DOCS / page).write_text(current_text(page), encoding="utf-8")
