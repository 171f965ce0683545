"""How limits and amounts read in a sentence."""

from optimizer.site.amounts import ONE, Amount
from optimizer.site.kinds import SHARED_KINDS
from optimizer.site.problem import WHOLE_SITE, LimitKey, Order


def unit(key: LimitKey) -> str:
    return SHARED_KINDS[key.kind].unit


def label(key: LimitKey) -> str:
    kind = SHARED_KINDS[key.kind]
    if key.kind == "stretch" and key.hall is None:
        return f"the air that neighbours share in {named('hall', key.name)}"
    return kind.lead + named(kind.noun, key.name) + (f" of {named('hall', key.hall)}" if key.hall else "")


def named(noun: str, name: str) -> str:
    """Says "hall A", but not "hall Hall 1"."""
    return name if name.casefold().startswith(f"{noun} ") else f"{noun} {name}".strip()


def condition(key: LimitKey) -> str:
    return (f" on {key.on}" if key.on else "") + (f" if {key.failed} fails" if key.failed else "")


def number(amount: Amount) -> str:
    """To three decimals at most, and never a bare 0 for something that is not."""
    value = amount / ONE
    if amount and abs(value) < 0.0005:
        return f"{value:.1g}"
    return f"{value:,.3f}".rstrip("0").rstrip(".")


def quantity(amount: Amount, key: LimitKey) -> str:
    return f"{number(amount)} {unit(key)}".strip()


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


def first_few(names: list[str], most: int) -> str:
    """Says "A, B and 3 more"."""
    return listed([*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names)


def ordered(order: Order) -> str:
    """What each rack of an order holds."""
    fill, servers, support = order.slots[0]
    if order.lineup:
        return f"its place in lineup {order.lineup}"
    return f"{servers} servers of build {fill.build}" if fill else f"the equipment of {support and support.name}"


def overloaded(key: LimitKey) -> str:
    return f"{label(key)} is overloaded{'' if key.on else ' today'}{condition(key)}"
