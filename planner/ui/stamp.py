"""What a page adds to each form, and sending.js to each htmx request: which showing this is, and in which units."""

import secrets

from django.http import HttpRequest
from django.utils.html import format_html

KEY, UNITS = "form-key", "form-units"
# The script names the button here, for the page that offers an unsent form.
PRESSED = "form-pressed"


def stamp(system: str) -> str:
    field = '<input type="hidden" name="{}" value="{}">'
    return format_html(field * 3, KEY, secrets.token_urlsafe(16), UNITS, system, PRESSED, "")


def stamped(request: HttpRequest, name: str) -> str:
    """htmx also posts a form's fields for previews, which are not that form's sending. So it has headers."""
    if request.path.startswith("/api/"):
        return ""
    if request.headers.get("HX-Request"):
        return request.headers.get(f"X-{name}", "")
    return request.POST.get(name, "")
