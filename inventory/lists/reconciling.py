"""What became of the rows and the load in some files, for the page, the REST API and the command line."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict

from inventory.files.asking import FLOOR, counted
from inventory.files.model import LeftOut, Reading
from inventory.lists.free_floor import NO_FLOOR
from inventory.lists.loads import Load, loads_by_hall
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.guesses import free_spans

FIGURES = ("racks", "free_positions", "stated_kw", "guessed_kw", "left_out_kw", "unknown")
MOST_LINES = 30


def reconcile(reading: Reading, document: Document) -> Record | None:
    """`document` is the validated site as the import leaves it. A site file is taken whole, so it needs none."""
    if reading.is_site_file:
        return None
    loads, free, lost = loads_by_hall(document), defaultdict[str, int](int), defaultdict[str, float](float)
    for span, count in free_spans(document, document.get("positions", [])):
        free[span["hall"]] += count
    for entry in reading.left_out:
        if entry.kw:
            lost[entry.hall] += entry.kw
    names = dict.fromkeys([*(hall["name"] for hall in document.get("halls", ())), *lost])
    halls = [_hall(name, loads[name], free[name], lost[name]) for name in names]
    rows_left_out = sum(entry.rows for entry in reading.left_out)
    return {
        "rows_read": reading.rows_read,
        "rows_imported": max(reading.rows_read - rows_left_out, 0),
        "rows_left_out": rows_left_out,
        "halls": halls,
        "total": {figure: round(sum(hall[figure] for hall in halls), 6) for figure in FIGURES},
        "left_out": [_entry(entry) for entry in sorted(reading.left_out, key=lambda entry: -(entry.kw or 0))],
        "needs_floor": not any(free.values()) and any(question.topic == FLOOR for question in reading.questions),
    }


def _entry(entry: LeftOut) -> Record:
    return asdict(entry) | {"why": f"{entry.why[:1].upper()}{entry.why[1:].removesuffix('.')}."}


def _hall(name: str, load: Load, free: int, lost_kw: float) -> Record:
    figures = load.racks, free, load.stated_kw, load.guessed_kw, lost_kw, load.unknown
    return {"hall": name} | {key: round(value, 6) for key, value in zip(FIGURES, figures, strict=True)}


def sentences(account: Record | None) -> Iterator[str]:
    """The same in words. Of files with no racks that lost nothing, there is nothing to say."""
    if not account or not (account["total"]["racks"] or account["left_out"] or account["needs_floor"]):
        return
    if account["rows_read"]:
        yield "Rows: {rows_read:,} read, {rows_imported:,} imported, {rows_left_out:,} left out.".format(**account)
    for hall in account["halls"][:MOST_LINES]:
        yield _load_line(hall["hall"] or "Other", hall)
    if len(account["halls"]) > 1:
        yield _load_line("Total", account["total"])
    for entry in account["left_out"][:MOST_LINES]:
        load = f" ({_kw(entry['kw'])})" if entry["kw"] else ""
        yield f"Left out: {entry['what']}{load}. {entry['why']}"
    if (more := len(account["left_out"]) - MOST_LINES) > 0:
        yield f"Left out: {more:,} more, each with less load."
    if account["needs_floor"]:
        yield NO_FLOOR


def _load_line(name: str, hall: Record) -> str:
    stated, guessed, lost = (_kw(hall[f"{figure}_kw"]) for figure in ("stated", "guessed", "left_out"))
    floor = f"{counted(hall['racks'], 'rack')}, {counted(hall['free_positions'], 'free position')}"
    unknown = f", {hall['unknown']:,} of unknown draw" * bool(hall["unknown"])
    return f"{name}: {floor}; {stated} stated, {guessed} guessed, {lost} left out{unknown}."


def _kw(kw: float) -> str:
    return f"{kw:,.3f}".rstrip("0").rstrip(".") + " kW"
