"""Plans as files."""

import json
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from inventory.sitefile.fields import Document
from inventory.sitefile.problems import InputProblem, InvalidSite
from inventory.sitefile.schema import FORMAT, NEWEST_FORMAT
from optimizer.cluster.plan_file import from_plan_file, to_plan_file

PLACE = {"hall": str, "row": str, "number": int}
RACK_SHAPES = (PLACE | {"build": str, "servers": int}, PLACE | {"support": str})
MOVE_SHAPES = (PLACE | {"rack": str},)
UPGRADE_SHAPES = ({"name": str, "count": int},)


def plan_json(document: Document, plan: Document) -> bytes:
    return json.dumps(to_plan_file(plan), ensure_ascii=False, allow_nan=False, indent=1).encode() + b"\n"


def workbook(document: Document, plan: Document) -> bytes:
    from planner.exports.workbook import layout_workbook

    return layout_workbook(document, plan)


def netbox_files(document: Document, plan: Document) -> bytes:
    from planner.exports.netbox_export import netbox_zip

    return netbox_zip(document, plan)


def floor_cad(document: Document, plan: Document) -> bytes:
    from planner.exports.floor_dxf import floor_dxf

    return floor_dxf(document, plan)


def floor_to_print(document: Document, plan: Document) -> bytes:
    from planner.exports.floor_print import floor_pages

    return floor_pages(document, plan)


def cluster_files(document: Document, plan: Document) -> bytes:
    from planner.exports.cluster_files import cluster_zip

    return cluster_zip(document, plan)


WRITERS: dict[str, Callable[[Document, Document], bytes]] = {
    ".json": plan_json,
    ".xlsx": workbook,
    ".zip": netbox_files,
    ".dxf": floor_cad,
    ".html": floor_to_print,
}
ENDINGS = (
    ".json, .xlsx (the layout), .zip (NetBox import files), .dxf (the floor for CAD) or .html (the floor to print)"
)


def writer_for(path: Path) -> Callable[[Document, Document], bytes]:
    if path.suffix.lower() not in WRITERS:
        raise ValueError(f"{path}: a plan's file ends in {ENDINGS}.")
    return WRITERS[path.suffix.lower()]


def write_whole(path: Path, content: bytes) -> None:
    """The file is either as it was, or complete."""
    path = path.resolve()
    unfinished = path.with_name(f".hallplan-{secrets.token_hex(4)}.part")
    try:
        unfinished.write_bytes(content)
        unfinished.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        unfinished.unlink(missing_ok=True)


def read_plan(path: Path) -> Document:
    try:
        raw = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        remedy = "Give a plan that was written as .json."
        raise InvalidSite([InputProblem(file=str(path), message="This is not JSON.", remedy=remedy)]) from error
    return placements(raw, str(path))


def placements(raw: Any, file: str | None = None) -> Document:
    """The decisions of a plan from outside, and none of its claims. Raises InvalidSite if it is no plan."""
    remedy = "Give a plan as `hallplan plan` writes it."
    if not (isinstance(raw, dict) and "racks" in raw and "positions" not in raw):
        raise InvalidSite([InputProblem(file=file, message="This is not a plan.", remedy=remedy)])
    if raw.get("format") not in (None, *range(FORMAT, NEWEST_FORMAT + 1)):
        message = f"This plan has a format that this Hallplan does not read, which is {FORMAT} to {NEWEST_FORMAT}."
        raise InvalidSite([InputProblem(file=file, message=message, remedy="If it is newer, upgrade Hallplan.")])
    raw = from_plan_file(raw)
    plan: Document = {}
    for table, shapes in (("racks", RACK_SHAPES), ("moves", MOVE_SHAPES), ("upgrades", UPGRADE_SHAPES)):
        records = raw.get(table) or []
        plan[table] = [shaped(record, shapes) for record in (records if isinstance(records, list) else [records])]
        if None in plan[table]:
            message = f"It needs {' or '.join('(' + ', '.join(shape) + ')' for shape in shapes)}."
            place = {"file": file, "table": table, "index": plan[table].index(None)}
            raise InvalidSite([InputProblem(**place, message=message, remedy=remedy)])
    return plan if plan["upgrades"] else {"racks": plan["racks"], "moves": plan["moves"]}


def shaped(record: Any, shapes: tuple[dict[str, type], ...]) -> Document | None:
    """The record's fields in the first shape that it has, with the choices that a rack may carry."""
    if not isinstance(record, dict):
        return None
    record = record | {name: int(n) for name, n in record.items() if isinstance(n, float) and n.is_integer()}
    choices = {"gpu_cap_watts": (int, float), "order": (str,), "period": (str,)}
    choices |= {"lineup": (str,), "lineup_number": (int,)}
    for shape in shapes:
        if all(type(record.get(name)) is kind for name, kind in shape.items()):
            chosen = [name for name, kinds in choices.items() if type(record.get(name)) in kinds]
            return {name: record[name] for name in (*shape, *chosen)}
    return None
