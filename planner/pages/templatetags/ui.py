"""Tags and filters that every template has without loading them."""

from typing import Any

from django import template
from django.template import Context
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html

register = template.Library()

UNKNOWN = "–"


@register.simple_tag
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
    return f"{round(value, places) + 0:,.{places}f}" if isinstance(value, int | float) else UNKNOWN


@register.filter
def percent(share: Any, places: int = 0) -> str:
    return f"{share:,.{places}%}" if isinstance(share, int | float) else UNKNOWN


@register.inclusion_tag("parts/meter.html")
def meter(share: float | None) -> dict[str, Any]:
    """A bar for the share of a limit that is in use."""
    used = share or 0
    level = "over" if used > 1 else "tight" if used >= 0.95 else "fine"
    return {"share": share, "width": f"{min(used, 1):.1%}", "level": level}
