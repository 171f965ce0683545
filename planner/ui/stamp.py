"""A key for each rendering of a form, and the page's units. sending.js adds them to htmx requests."""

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
    """From a header for htmx, whose previews post a form's fields without submitting it."""
    if request.path.startswith("/api/"):
        return ""
    if request.headers.get("HX-Request"):
        return request.headers.get(f"X-{name}", "")
    return request.POST.get(name, "")
