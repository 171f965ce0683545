"""How limits and amounts read in a sentence."""

from optimizer.site.amounts import ONE, Amount
from optimizer.site.kinds import SHARED_KINDS
from optimizer.site.problem import WHOLE_SITE, LimitKey


def unit(key: LimitKey) -> str:
    return SHARED_KINDS[key.kind].unit


def label(key: LimitKey) -> str:
    kind = SHARED_KINDS[key.kind]
    return kind.lead + named(kind.noun, key.name) + (f" of {named('hall', key.hall)}" if key.hall else "")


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
