"""How limits and amounts read in a sentence."""

from optimizer.site.amounts import ONE, Amount
from optimizer.site.problem import WHOLE_SITE, LimitKey

UNITS = {"row_weight": "kg", "airflow": "CFM", "pod_gpus": "GPUs"}
_LABELS = {
    "hall_power": ("the power budget of ", "hall"),
    "hall_cooling": ("the cooling budget of ", "hall"),
    "row_weight": ("the floor under ", "row"),
    "power": ("", "power node"),
    "cooling": ("", "cooling zone"),
    "airflow": ("the airflow of ", "zone"),
    "pod_gpus": ("", "pod"),
}


def unit(key: LimitKey) -> str:
    return UNITS.get(key.kind, "kW")


def label(key: LimitKey) -> str:
    lead, noun = _LABELS[key.kind]
    return lead + named(noun, key.name) + (f" of {named('hall', key.hall)}" if key.hall else "")


def named(noun: str, name: str) -> str:
    """Says "hall A", but not "hall Hall 1"."""
    return name if name.casefold().startswith(f"{noun} ") else f"{noun} {name}"


def condition(key: LimitKey) -> str:
    return f" if {key.failed} fails" if key.failed else ""


def number(amount: Amount) -> str:
    """To three decimals at most, and never a bare 0 for something that is not."""
    value = amount / ONE
    if amount and abs(value) < 0.0005:
        return f"{value:.1g}"
    return f"{value:,.3f}".rstrip("0").rstrip(".")


def quantity(amount: Amount, key: LimitKey) -> str:
    return f"{number(amount)} {unit(key)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def area(scope: str, within: tuple[str, ...]) -> str:
    """A row, pod, hall or the site."""
    if scope == "site" or within == (WHOLE_SITE,):
        return "the site"
    return f"{named('row', within[1])} of {named('hall', within[0])}" if scope == "row" else named(scope, within[0])


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def listed(parts: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))
