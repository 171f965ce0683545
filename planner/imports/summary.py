"""An import's outcome in figures and in words."""

from typing import Any

ACTIONS = ("created", "changed", "deleted", "unchanged", "kept")


def counts(outcome: dict[str, Any]) -> dict[str, int]:
    return {action: sum(table[action] for table in outcome["tables"].values()) for action in ACTIONS}


def sentence(outcome: dict[str, Any]) -> str:
    totals = counts(outcome)
    if not outcome["changed"]:
        return f"{outcome['name']} already matches the files. Nothing changed."
    done = ", ".join(f"{totals[action]:,} {action}" for action in ACTIONS[:4] if totals[action])
    return f"Imported into {outcome['name']}. Records: {done or 'none'}."
