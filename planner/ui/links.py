"""What tables are called in pages, and the addresses of their records."""

from urllib.parse import urlencode

from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from inventory.sitefile.schema import SITE, TABLES, Table

TITLES = {"rack_pdus": "Rack PDUs", "rows": "Row settings"}


def title_of(table: Table) -> str:
    return TITLES.get(table.name, table.name.replace("_", " ").capitalize())


def counted(count: int, table: Table) -> str:
    noun, of, rest = table.label.partition(" of ")
    return f"{count:,} {noun}{'s' * (count != 1)}{of}{rest}"


def list_url(site_id: int, table: str, **filters: str) -> str:
    return reverse("records", args=[site_id, table]) + (f"?{urlencode(filters)}" if filters else "")


def record_url(site_id: int, table: str | None, title: str | None, field: str | None = None, back: str = "") -> str:
    """The form of the record that messages call `title`, at one of its fields. Empty if it has no such form."""
    query, place = {"next": back} if back else {}, f"#id_{field}" if field else ""
    if table == SITE.name:
        return f"{reverse('site-settings', args=[site_id])}?{urlencode(query)}{place}"
    if table not in TABLES or not title:
        return ""
    return f"{reverse('find-record', args=[site_id, table])}?{urlencode({'name': title} | query)}{place}"


def way_back(request: HttpRequest, otherwise: str) -> str:
    """Where the user came from, such as a filtered list, if that is a path of this install."""
    address = request.GET.get("next", "")
    return address if address.startswith("/") and url_has_allowed_host_and_scheme(address, None) else otherwise
