from datetime import datetime

from django import template
from django.utils.html import format_html

from planner.runs import status

register = template.Library()


@register.simple_tag
def why_waiting(since: datetime) -> str:
    """An alert if something is wrong, and nothing if the workers are only busy."""
    reason = status.why_waiting(since)
    return "" if reason == status.BUSY else format_html('<p class="alert warning">{}</p>', reason)
