"""What the pages of a site and of a plan have in common: a hall's floor, and the list of limits."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest

from inventory.sitefile.fields import Document
from planner.pages import floor

PAGE_SIZE = 100
REASONS_SHOWN = 6
LIMIT_KINDS = {
    "hall_power": "Hall power",
    "hall_cooling": "Hall cooling",
    "row_weight": "Row weight",
    "power": "Power node",
    "cooling": "Cooling zone",
    "airflow": "Airflow",
    "pod_gpus": "Pod",
}


def hall_context(request: HttpRequest, overview: Document, load: Callable[[str], Any]) -> dict[str, Any]:
    """The hall that `?hall=` names, or else the first that gets new racks. `load` fetches a slice by name."""
    halls = overview["halls"]
    names = [hall["hall"] for hall in halls]
    busy = next((index for index, hall in enumerate(halls) if hall.get("gpu_racks")), 0)
    index = names.index(request.GET["hall"]) if request.GET.get("hall") in names else busy
    piece = load(f"hall/{index}") if halls else None
    if piece is None:
        return {}
    builds = [build["name"] for build in overview["scenario"].get("builds", ())]
    reasons: Counter[str] = Counter()
    for gap in piece["plan"]["empty"]:
        reasons[gap["sentence"]] += gap["last"] - gap["first"] + 1
    shown = reasons.most_common(REASONS_SHOWN)
    return {
        "hall_names": names,
        "has_budgets": any("hall_power" in hall or "hall_cooling" in hall for hall in halls),
        "hall": halls[index],
        "floor": floor.draw(piece, builds),
        "empty_reasons": shown,
        "empty_for_other_reasons": reasons.total() - sum(count for _, count in shown),
        "moves": piece["plan"]["moves"],
    }


def limits_context(request: HttpRequest, limits: list[Document]) -> dict[str, Any]:
    kind, search = request.GET.get("kind", ""), request.GET.get("q", "").strip()
    given = {limit["kind"] for limit in limits}
    words = search.casefold()
    found = [limit for limit in limits if kind in ("", limit["kind"]) and words in limit["label"].casefold()]
    return {
        "page": Paginator(found, PAGE_SIZE).get_page(request.GET.get("page")),
        "kinds": {key: label for key, label in LIMIT_KINDS.items() if key in given},
        "kind": kind,
        "search": search,
    }
