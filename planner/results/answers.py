"""The first screen of a result: how good the plan is, how sure that is, and what it leaves stranded."""

from inventory.sitefile.fields import Document, Record
from optimizer.site.words import counted
from planner.planning import wording
from planner.planning.premises.statement import qualifier_of
from planner.ui.charts import plan_bars


def first_screen(plan: Document) -> Record:
    return {
        "bars": plan_bars(plan),
        "against_first_fit": against_first_fit(plan),
        "certainty": certainty(plan),
        "stranded": stranded(plan.get("stranded", [])),
        "orders": plan.get("orders", []),
        "cabinets": wording.replaced_cabinets(plan),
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
        return f"It is proven that no plan does better{', if what is assumed is true' * bool(qualifier_of(plan))}."
    if not plan.get("objective"):
        return "Nothing is proven about how near the best this plan is."
    caution = "The ceiling holds only if what is assumed is true." * bool(qualifier_of(plan) and plan["bound"])
    return f"{wording.ending(plan)} {caution}".strip()


def stranded(halls: list[Record]) -> Record:
    """Halls may share a limit, and each counts it in full, so their sum is only a ceiling."""
    if not halls:
        return {}
    kinds = wording.stranded_kinds(halls)
    totals = {
        "kinds": [(key, name, wording.stranded_total(halls, key)) for key, name in kinds.items()],
        "halls": [(hall, [hall[key] for key in kinds]) for hall in halls],
        "positions": sum(hall["positions"] for hall in halls),
    }
    if len(halls) == 1:
        return totals | {"at_most": "", "cause": halls[0]["cause"]}
    worst = max(halls, key=lambda hall: hall["positions"])
    cause = f"The emptiest is {worst['hall']}. {worst['cause']}" if worst["positions"] else worst["cause"]
    return totals | {"at_most": "up to", "cause": cause}
