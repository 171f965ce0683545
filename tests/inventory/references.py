"""The parts of the docs that are made from the schema and the catalogue.

After changing either, run `python -m tests.inventory.references`.
"""

import json
from collections import Counter, defaultdict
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

FIELD_HEADS = ["Field", "Holds", "If absent", "Meaning"]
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
    # A field that many tables have in just the same way is described once.
    rows = Counter(field_row(field) for table in tables.values() for field in table.fields)
    common = [row for row, count in rows.items() if count >= 6]
    parts += ["## Field reference\n", "### Fields that many tables have\n", grid(FIELD_HEADS, common)]
    for title, table in tables.items():
        own = list(map(field_row, table.fields))
        also = ", ".join(row[0] for row in own if row in common)
        parts += [f"### {title}\n", table.help + f" Has {also}." * bool(also) + "\n"]
        parts.append(grid(FIELD_HEADS, [row for row in own if row not in common]))
    return "\n".join(parts)


def catalogue():
    parts = []
    for table, entries in CATALOGUE.items():
        parts.append(f"## {TABLES[table].label[0].upper()}{TABLES[table].label[1:]}s\n")
        alike = Counter(tuple(sources_of(record).items()) for record in entries.values())
        family = [record for record in entries.values() if alike[tuple(sources_of(record).items())] >= 3]
        for sources in dict.fromkeys(tuple(sources_of(record).items()) for record in family):
            members = [record for record in family if tuple(sources_of(record).items()) == sources]
            lines = [[f"`{record['name']}`", *(record[field] for field, _ in sources)] for record in members]
            heads = ["Name", *(f"`{field}`" for field, _ in sources)]
            parts.append(grid(heads, [*lines, ["Source", *(note for _, note in sources)]]))
        for name, record in ((name, record) for name, record in entries.items() if record not in family):
            parts += [f"### {display_name(name)} (`{name}`)\n", f"{record['description']}{usual_rack(table, name)}\n"]
            by_source = defaultdict(list)
            for field, note in sources_of(record).items():
                by_source[note].append(f"`{field}` {record[field]}")
            figures = [(", ".join(each), note) for note, each in by_source.items()]
            if racking := racking_of(record):
                figures.append((f"{racking[0]} to {racking[1]} servers in a rack", racking[2]))
            if price := PRICES.get(table, {}).get(name):
                figures.append((f"Default price {price.amount:,} USD", price.source))
            parts.append(grid(["Figures", "Source"], figures))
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
