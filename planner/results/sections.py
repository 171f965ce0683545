"""What the pages of a site and of a plan have in common: a hall's floor, and the list of limits."""

from collections import Counter
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest

from inventory.sitefile.fields import Document
from optimizer.site.kinds import SHARED_KINDS
from planner.results import floor_plan
from planner.results.layers import Hall, layers_for
from planner.results.subjects import Subject, build_names
from planner.runs import surveys

PAGE_SIZE = 100
REASONS_SHOWN = 6


def hall_context(request: HttpRequest, subject: Subject, overview: Document) -> dict[str, Any]:
    """What templates/results/parts/hall.html needs, or nothing if there is no hall."""
    halls = overview["halls"]
    find = request.GET.get("find", "").strip()
    index = chosen_hall(halls, (find and subject.detail.hall_of_rack(find)) or request.GET.get("hall"))
    piece = subject.load(f"hall/{index}") if halls else None
    if piece is None:
        return {}
    name, builds = halls[index]["hall"], build_names(overview)
    layers = layers_for(piece, has_loads="unknown" not in overview, is_plan=subject.owner == "run")
    key = request.GET["layer"] if request.GET.get("layer") in layers else "contents"
    drawing = floor_plan.draw(piece, builds, layers[key].paint(Hall(subject, piece, builds)))
    note = layers[key].note if key != "contents" or piece["plan"]["racks"] else ""
    return empty_reasons(piece) | {
        "hall_names": [hall["hall"] for hall in halls],
        **hall_table(overview),
        "hall": halls[index],
        "hall_index": index,
        "layer": key,
        "layers": [(each, layer.title, subject.url(hall=name, layer=each)) for each, layer in layers.items()],
        "floor": drawing | {"subject": layers[key].title, "note": f"{note} Click a position for more.", "find": find},
        "position_url": subject.url("position"),
        "ready_url": is_large(overview) and subject.url("position", ready="1"),
        "day": piece.get("day"),
        "hall_url": subject.url(layer=key),
        "moves": piece["plan"]["moves"],
    }


def is_large(overview: Document) -> bool:
    return overview["summary"]["positions"] > surveys.LARGE


def chosen_hall(halls: list[Document], name: str | None) -> int:
    """The hall of that name, or else the first that gets new racks."""
    busy = next((index for index, hall in enumerate(halls) if hall.get("gpu_racks")), 0)
    return next((index for index, hall in enumerate(halls) if hall["hall"] == name), busy)


def hall_table(overview: Document) -> dict[str, Any]:
    """What templates/results/parts/halls.html needs. An older run knows its halls' loads only after its moves."""
    halls = [hall | {"reserved_kw": reserved_kw(hall)} for hall in overview["halls"]]
    return {
        "halls": halls,
        "has_budgets": any("hall_power" in hall or "hall_cooling" in hall for hall in halls),
        "has_moved": any(hall.get("moved_kw") for hall in halls),
        "has_reserved": any(hall["reserved_kw"] for hall in halls),
        "after_moves": overview["summary"].get("moves") and not all("today_kw" in hall for hall in halls),
    }


def reserved_kw(hall: Document) -> float | None:
    """What the hall's budget carries today besides its racks."""
    if "hall_power" not in hall or "today_kw" not in hall:
        return None
    return round(hall["hall_power"]["today"] - hall["today_kw"], 3)


def empty_reasons(piece: Document) -> dict[str, Any]:
    reasons: Counter[str] = Counter()
    for gap in piece["plan"]["empty"]:
        reasons[gap["sentence"]] += gap["last"] - gap["first"] + 1
    shown = reasons.most_common(REASONS_SHOWN)
    return {"empty_reasons": shown, "empty_for_other_reasons": reasons.total() - sum(count for _, count in shown)}


def limits_context(request: HttpRequest, limits: list[Document]) -> dict[str, Any]:
    kind, search = request.GET.get("kind", ""), request.GET.get("q", "").strip()
    given = {limit["kind"] for limit in limits}
    words = search.casefold()
    found = [limit for limit in limits if kind in ("", limit["kind"]) and words in limit["label"].casefold()]
    return {
        "page": Paginator(found, PAGE_SIZE).get_page(request.GET.get("page")),
        "kinds": {name: each.brief for name, each in SHARED_KINDS.items() if name in given},
        "kind": kind,
        "search": search,
    }
