"""An import's outcome in figures and in words."""

from typing import Any

from inventory.sitefile.fields import EXTRA_PREFIX
from inventory.sitefile.problems import shown

ACTIONS = ("created", "changed", "deleted", "unchanged", "kept")
SAID_ELSEWHERE = ("name", "format", "caveats", "assumed")


def counts(outcome: dict[str, Any]) -> dict[str, int]:
    return {action: sum(table[action] for table in outcome["tables"].values()) for action in ACTIONS}


def differences(change: dict[str, Any]) -> list[str]:
    fields = change["fields"].items()
    if change["action"] == "changed":
        return [f"{name}: {_text(value['before'])} → {_text(value['after'])}" for name, value in fields]
    side = "after" if change["action"] == "created" else "before"
    figures = (
        (name, value) for name, value in fields if name not in SAID_ELSEWHERE and not name.startswith(EXTRA_PREFIX)
    )
    return [", ".join(f"{name}: {_text(value[side])}" for name, value in figures)]


def gathered(notices: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The first of each set of equal notices, with how many `more` there are."""
    alike: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for notice in notices:
        alike.setdefault((notice["table"], notice["field"], notice["message"]), []).append(notice)
    return [first | {"more": len(others)} for first, *others in alike.values()]


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "empty" if value is None else str(shown(value))


def sentence(outcome: dict[str, Any]) -> str:
    totals = counts(outcome)
    if not outcome["changed"]:
        return f"{outcome['name']} already matches the files. Nothing changed."
    done = ", ".join(f"{totals[action]:,} {action}" for action in ACTIONS[:4] if totals[action])
    return f"Imported into {outcome['name']}. Records: {done or 'none'}."
