"""How one plan's floor differs from another's."""

from collections import Counter
from typing import NamedTuple

from inventory.sitefile.fields import Document, Record
from optimizer.site.problem import Place
from optimizer.site.words import counted
from planner.planning.naming import place_of
from planner.results import floor_plan

SIGNS = {"added": "+", "removed": "−", "changed": "≠", "same": ""}


class Change(NamedTuple):
    style: str
    before: str | None
    after: str | None


def changes(first: Document, other: Document) -> dict[Place, Change]:
    """For each position on which either plan puts something."""
    before, after = _placed(first), _placed(other)
    return {place: _change(before.get(place), after.get(place)) for place in before | after}


def by_hall(found: dict[Place, Change]) -> dict[str, Counter[str]]:
    halls: dict[str, Counter[str]] = {}
    for (hall, _, _), change in found.items():
        halls.setdefault(hall, Counter())[change.style] += 1
    return halls


def marks(found: dict[Place, Change], hall: str, first: str, other: str) -> dict[tuple[str, int], floor_plan.Paint]:
    """`first` and `other` name the runs."""
    legends = {"added": f"Only in {other}", "removed": f"Only in {first}", "changed": "Differs", "same": "Same in both"}
    return {
        (row, number): floor_plan.Paint(
            style, legends[style], f"{first}: {before or 'nothing'}. {other}: {after or 'nothing'}", SIGNS[style]
        )
        for (where, row, number), (style, before, after) in found.items()
        if where == hall
    }


def _placed(plan: Document) -> dict[Place, str]:
    moved = {place_of(move): f"{move['rack']}, moved here" for move in plan["moves"]}
    return moved | {place_of(rack): _contents(rack) + _when_and_how(rack) for rack in plan["racks"]}


def _contents(rack: Record) -> str:
    if "support" in rack:
        return f"support rack {rack['support']}"
    cap = f" at {rack['gpu_cap_watts']:g} W" if rack.get("gpu_cap_watts") else ""
    return f"{rack['build']}, {counted(rack['servers'], 'server')}{cap}, {rack['gpus']:,} GPUs"


def _when_and_how(rack: Record) -> str:
    """Which copy of a lineup it is makes no difference on the floor."""
    notes = {"lineup": ", in lineup {}", "width_positions": ", {} positions wide", "period": ", from {}"}
    return "".join(note.format(rack[key]) for key, note in notes.items() if rack.get(key))


def _change(before: str | None, after: str | None) -> Change:
    style = "added" if before is None else "removed" if after is None else "same" if before == after else "changed"
    return Change(style, before, after)
