"""Tags and filters that every template has without loading them."""

from decimal import Decimal
from functools import lru_cache
from typing import Any

from django import template
from django.template import Context
from django.template.defaulttags import CsrfTokenNode
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html

from inventory.sitefile.catalogue import display_name
from inventory.sitefile.fields import CURVES, Field, Kind
from planner.accounts.units.conversion import UNKNOWN, amount, current_system, quantity, rounded, shown, with_units
from planner.accounts.units.fields import to_shown
from planner.ui.forms import DEFAULT_CURRENCY
from planner.ui.stamp import stamp
from planner.ui.wording import in_words

register = template.Library()
register.filter(amount)
register.filter(quantity)
register.filter(with_units)
register.filter(in_words)
register.filter(display_name)


@register.simple_tag(takes_context=True)
def csrf_token(context: Context) -> str:
    """Takes the place of Django's tag, which every form has, so that no form can lack its stamp."""
    return format_html("{}{}", CsrfTokenNode().render(context), stamp(current_system.get()()))


@register.simple_tag
@lru_cache
def icon(name: str) -> str:
    """A symbol of static/hallplan/icons.svg."""
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("hallplan/icons.svg"), name
    )


@register.simple_tag(takes_context=True)
def nav_link(context: Context, route: str, label: str, symbol: str, *also: str) -> str:
    """A sidebar link, marked as current on its own path, below it, and below the paths in `also`."""
    url, here = reverse(route), context["request"].path
    current = here == url or here.startswith(also if url == "/" else (url, *also))
    return format_html(
        '<a href="{}" aria-current="{}">{}{}</a>', url, "page" if current else "false", icon(symbol), label
    )


@register.filter
def number(value: Any, places: int = 0) -> str:
    """With thousands separators. An unknown figure is a dash, never zero."""
    return rounded(value, places) if isinstance(value, int | float) else UNKNOWN


@register.filter
def millions(value: float) -> str:
    return rounded(value / 10**6, 1)


@register.filter
def percent(share: Any, places: int = 0) -> str:
    """A share that is not zero never reads as zero: a gap of 0% would claim a proof."""
    if not isinstance(share, int | float):
        return UNKNOWN
    least = 10 ** -(places + 2)
    return f"<{least:.{places}%}" if 0 < share < least else f"{share:,.{places}%}"


@register.inclusion_tag("ui/meter.html")
def meter(share: float | None) -> dict[str, Any]:
    """A bar for the share of a limit that is in use."""
    used = share or 0
    level = "over" if used > 1 else "tight" if used >= 0.95 else "fine"
    return {"share": share, "width": f"{min(used, 1):.1%}", "level": level}


@register.inclusion_tag("results/explore/load_bar.html")
def load_bar(case: dict[str, Any], style: str) -> dict[str, Any]:
    """A limit's `load` against its `limit`, normally or in a failure."""
    share = case["load"] / case["limit"] if case["limit"] else bool(case["load"])
    return {"width": f"{min(share, 1):.1%}", "style": "over" if case["headroom"] < 0 else style}


@register.simple_tag(takes_context=True)
def tab(context: Context, label: str, route: str, *args: Any, below: bool = False) -> str:
    """With `below`, it is also current on the pages under its own."""
    url, here = reverse(route, args=args), context["request"].path
    current = "page" if here == url or (below and here.startswith(url)) else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, current, label)


@register.filter
def money(value: Any, currency: str | None = "") -> str:
    """Such as `1,200,000 USD`. Takes a site's `currency`, which is blank for the default."""
    if not isinstance(value, int | float):
        return UNKNOWN
    return f"{_money_digits(value)} {currency or DEFAULT_CURRENCY}"


def _money_digits(value: float) -> str:
    return rounded(value, 2 if value % 1 and abs(value) < 1000 else 0)


@register.filter
def spelled(value: Any, field: Field, currency: str | None = None) -> str:
    """The value of a site file's field, with its unit. Money has one only if the site's `currency` is given."""
    if field.money and isinstance(value, int | float):
        return _money_digits(value) if currency is None else money(value, currency)
    match field.kind:
        case Kind.BOOL:
            return "yes" if value else "no"
        case Kind.SHARE:
            return f"{value * 100:g}%" if value > 0.999 else f"{short(value * 100)}%"
        case Kind.LIST:
            return ", ".join(value)
        case Kind.CURVE:
            return ", ".join(CURVES[field.name].point.format(*point) for point in value)
    if not isinstance(value, int | float):
        return str(value)
    return f"{short(float(to_shown(value, field.unit)))} {unit(field.unit)}".strip()


def short(value: float) -> str:
    """Four digits, or else one decimal, and no trailing zeros."""
    places = max(1, 3 - Decimal(str(value)).adjusted())
    return rounded(value, places).rstrip("0").removesuffix(".")


@register.filter
def unit(stored: str) -> str:
    """The unit in which `amount` and `quantity` show a stored one."""
    return shown(None, stored)[1]


@register.simple_tag
def unit_system() -> str:
    return current_system.get()()
