"""The first screen of a result: how good the plan is, how sure that is, and what it leaves stranded."""

from inventory.sitefile.fields import Document, Record
from optimizer.words import counted
from planner.pages.charts import plan_bars

# How the search ended, and what the reader can do about it.
ENDINGS = {
    "time": "The time limit ended the search, so a longer one may do better.",
    "stopped": "The search was stopped early, so running again may do better.",
    "gap": "The search ended at the gap that the scenario accepts.",
    "stalled": "The search found nothing more to try.",
}


def first_screen(plan: Document) -> Record:
    return {
        "bars": plan_bars(plan),
        "against_first_fit": against_first_fit(plan),
        "certainty": certainty(plan),
        "stranded": stranded(plan.get("stranded", [])),
    }


def against_first_fit(plan: Document) -> str:
    first_fit, what = plan.get("first_fit_gpus"), "first fit, which fills positions in order under the same rules."
    if first_fit is None:
        return ""
    gain = plan["gpus"] - first_fit
    if not gain:
        return f"As many GPUs as {what}"
    share = f" ({gain / first_fit:+.1%})" if first_fit else ""
    return f"{counted(abs(gain), 'GPU')} {'more' if gain > 0 else 'fewer'}{share} than {what}"


def certainty(plan: Document) -> str:
    if plan["status"] == "optimal":
        return "It is proven that no plan does better."
    if not plan.get("objective"):
        return "Nothing is proven about how near the best this plan is."
    return ENDINGS.get(plan.get("ended", ""), "")


def stranded(halls: list[Record]) -> Record:
    """Halls may share a limit, and each counts it in full, so their sum is only a ceiling."""
    if not halls:
        return {}
    totals = {
        key: None if any(hall[key] is None for hall in halls) else sum(hall[key] for hall in halls)
        for key in ("power_kw", "cooling_kw", "positions")
    }
    if len(halls) == 1:
        return totals | {"at_most": "", "cause": halls[0]["cause"]}
    worst = max(halls, key=lambda hall: hall["positions"])
    cause = f"The emptiest is {worst['hall']}. {worst['cause']}" if worst["positions"] else worst["cause"]
    return totals | {"at_most": "up to", "cause": cause}
