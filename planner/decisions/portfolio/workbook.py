"""The portfolio as a workbook: a sheet of sites and one of halls."""

from inventory.sitefile.fields import Record
from planner.decisions.portfolio.figures import MEASURES, PARTS
from planner.exports.book import Book
from planner.exports.table import AMOUNT, COUNT, Row, Table, numbers, text
from planner.exports.table_sheet import add_table

FIGURES = [
    *numbers(AMOUNT, *(f"{measure}: {part.lower()} (kW)" for measure in MEASURES.values() for part in PARTS.values())),
    *numbers(COUNT, "Free positions", "More racks"),
    *text("What stops the next"),
]


def workbook(portfolio: Record) -> bytes:
    book, sites, totals = Book("Room left"), portfolio["sites"], portfolio["totals"]
    rows = [(site["name"], *_figures(site), _runs_out(site), _remarks(site)) for site in sites]
    lacking = "Leaves out the sites where a figure is blank." if any(totals["lacking"].values()) else None
    rows.append(("All sites", *_figures(totals), None, lacking))
    add_table(book, "Sites", "", Table([*text("Site"), *FIGURES, *text("Capacity runs out", "Remarks")], rows))
    halls = [(site["name"], hall["hall"], *_figures(hall)) for site in sites for hall in site["halls"]]
    add_table(book, "Halls", "", Table([*text("Site", "Hall"), *FIGURES], halls))
    notes = [f"More racks: of {portfolio['rack']['title']}.", portfolio["basis"], "A blank figure is unknown."]
    add_table(book, "Notes", "", Table(text("Note"), [(note,) for note in notes]))
    return book.close()


def _figures(record: Record) -> Row:
    kw = (record.get(measure, {}).get(part) for measure in MEASURES for part in PARTS)
    return *kw, record.get("free_positions"), record.get("more_racks"), record.get("stop") or None


def _runs_out(site: Record) -> str | None:
    return site["runs_out"] and (site["runs_out"]["start"] or "Not within its roadmap")


def _remarks(site: Record) -> str | None:
    remarks = [
        ("These figures are stale." if site["refreshed"] else "Not worked out yet.") if site["stale"] else "",
        site.get("unknown"),
        site.get("qualifier"),
        *site.get("overloads", ())[:1],
        "More racks than this may fit." if site.get("proven") is False else "",
        "The site has changed since its roadmap." if (site["runs_out"] or {}).get("site_has_changed") else "",
    ]
    return " ".join(filter(None, remarks)) or None
