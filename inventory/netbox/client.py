"""Pulls one site from NetBox's REST API, as files for the import pipeline.

Every request goes to the one configured address. `next` links and redirects are never followed, so nothing in an answer
can send the token elsewhere. No message holds the token or an answer's text.
"""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from time import monotonic, sleep
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3

from inventory.files.asking import listed
from inventory.files.model import SourceFile
from inventory.netbox.custom import looks_like_a_figure
from inventory.netbox.marks import FORBIDDEN
from inventory.sitefile.fields import Record
from inventory.sitefile.sizes import MAX_RECORDS, MAX_UPLOAD_BYTES

PAGE_SIZE, IDS_PER_REQUEST = 1000, 100
CONNECT_SECONDS, ANSWER_SECONDS, PULL_SECONDS = 10, 60, 900
BUSY, TRIES = (429, 503), 6
TOKEN = re.compile(r"(?:(?:Bearer|Token) +)?([!-~]{1,500})", re.IGNORECASE)
FIGURE = re.compile(r"[\d.,]{1,12} ?(?:k?W|k?VA|kg|lb)?", re.IGNORECASE)
# Only these are asked for and kept: a device's other fields may hold secrets.
FIELDS = {
    "sites": "name slug",
    "locations": "name site parent",
    "racks": "name site location status role rack_type u_height starting_unit desc_units weight weight_unit "
    "max_weight cooling_capability cooling_capacity device_count description custom_fields",
    "rack-reservations": "rack units description",
    "devices": "name site location rack status role device_type position face parent_device power_outlet_count "
    "description custom_fields",
    "modules": "device module_bay module_type status",
    "power-panels": "name site location",
    "power-feeds": "name power_panel rack status type supply phase voltage amperage max_utilization",
    "power-ports": "name device module type maximum_draw allocated_draw",
    "cooling-sources": "name site location type status cooling_capacity",
    "cooling-feeds": "name cooling_source rack status cooling_capacity",
    "rack-types": "manufacturer model u_height weight max_weight weight_unit outer_width outer_depth outer_unit "
    "cooling_capability cooling_capacity",
    "device-types": "manufacturer model u_height is_full_depth weight weight_unit power_outlet_template_count",
    "power-port-templates": "name device_type module_type type maximum_draw allocated_draw",
}
OF_A_SITE = ("locations", "racks", "rack-reservations", "devices", "power-panels", "power-feeds", "power-ports")
# A pull does without these: NetBox has cooling objects from 4.7, and a token may be older than that.
OPTIONAL = ("modules", "cooling-sources", "cooling-feeds")


class PullError(Exception):
    """A sentence for the user."""


class _Refused(PullError):
    def __init__(self, message: str, status: int, retry_after: str | None) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


def clean_address(address: str) -> str:
    """NetBox's home page, without a trailing slash or /api."""
    address = address.strip()
    try:
        parts = urlsplit(address)
        is_plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_plain = False
    if not is_plain or re.search(r"[\s\\@?#\x00-\x1f]", address):
        raise PullError("Give the address of NetBox's home page, such as https://netbox.example.com, and nothing more.")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/api')}"


class _Token(requests.auth.AuthBase):
    def __init__(self, token: str) -> None:
        match = TOKEN.fullmatch(token.strip())
        if not match:
            raise PullError("That is not a NetBox token. Paste it whole: nbt_KEY.SECRET, or 40 characters.")
        self._secret = match[1]

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"{'Bearer' if self._secret.startswith('nbt_') else 'Token'} {self._secret}"
        return request


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even with redirects off, requests would read the whole answer and parse its Location."""


class Client:
    def __init__(self, address: str, token: str) -> None:
        self.address = clean_address(address)
        self._token = _Token(token)
        self._deadline = monotonic() + PULL_SECONDS
        self._bytes = 0

    def sites(self) -> list[Record]:
        return self._list("sites", {})

    def pull(self, site_name: str) -> list[SourceFile]:
        site = self._find_site(site_name)
        lists = {"sites": [site]} | {kind: self._list(kind, {"site_id": site["id"]}) for kind in OF_A_SITE}
        if not lists["racks"]:
            raise PullError(f"The site {site.get('name')} has no racks in NetBox, or none that this token may view.")
        device_types = _ids(lists["devices"], "device_type")
        lists["rack-types"] = self._some("rack-types", "id", _ids(lists["racks"], "rack_type"))
        lists["device-types"] = self._some("device-types", "id", device_types)
        templates = self._some("power-port-templates", "device_type_id", device_types)
        forbidden = []
        for kind in OPTIONAL:
            try:
                lists[kind] = self._list(kind, {"site_id": site["id"]})
            except _Refused as refusal:
                if refusal.status not in (403, 404):
                    raise
                forbidden += [kind] * (refusal.status == 403)
        module_types = _ids(lists.get("modules", []), "module_type")
        templates += self._some("power-port-templates", "module_type_id", module_types)
        lists["power-port-templates"] = list({each["id"]: each for each in templates}.values())
        pages = {kind: {"count": len(results), "results": results} for kind, results in lists.items()}
        pages |= {kind: {"results": [], FORBIDDEN: True} for kind in forbidden}
        return [SourceFile(f"{kind}.json", json.dumps(page).encode()) for kind, page in pages.items()]

    def _find_site(self, name: str) -> Record:
        sites, name = self.sites(), name.strip()
        found = [site for site in sites if name in (site.get("name"), site.get("slug"))]
        found = found or [site for site in sites if name.casefold() in ("", str(site.get("name")).casefold())]
        if not sites:
            raise PullError("NetBox has no sites that this token may view.")
        if len(found) != 1:
            lead = f"NetBox has no site '{name}'." if name else "Name the site."
            raise PullError(f"{lead} Its sites are {listed(sorted(str(site.get('name')) for site in sites))}.")
        return found[0]

    def _some(self, kind: str, key: str, ids: list[int]) -> list[Record]:
        batches = (ids[start : start + IDS_PER_REQUEST] for start in range(0, len(ids), IDS_PER_REQUEST))
        return list({entry["id"]: entry for batch in batches for entry in self._list(kind, {key: batch})}.values())

    def _list(self, kind: str, filters: dict[str, Any]) -> list[Record]:
        fields = ["id", *FIELDS[kind].split()]
        query = {**filters, "fields": ",".join(fields), "ordering": "id", "limit": PAGE_SIZE}
        entries: dict[int, Record] = {}
        counts = set()
        with _Session() as session:
            # A proxy would see the token of a plain request, but only tunnels an encrypted one.
            session.trust_env = self.address.startswith("https:")
            while True:
                page, before = self._page_when_ready(session, kind, {**query, "offset": len(entries)}), len(entries)
                entries.update({entry["id"]: _kept(entry, fields) for entry in page["results"]})
                counts.add(page.get("count"))
                if max(len(entries), page.get("count") or 0) > MAX_RECORDS:
                    raise PullError(f"NetBox has more than {MAX_RECORDS:,} {kind} here, which one import cannot take.")
                if not page.get("next") or len(entries) == before:
                    break
        if page.get("next") or counts - {None, len(entries)}:
            raise PullError(f"NetBox's pages of {kind} do not add up. Somebody may be editing them: try again.")
        return list(entries.values())

    def _page_when_ready(self, session: requests.Session, kind: str, query: dict[str, Any]) -> Record:
        """Not by urllib3's own retries, which would wait and read beyond the pull's limits of time and size."""
        for attempt in range(TRIES - 1):
            try:
                return self._page(session, kind, query)
            except _Refused as refusal:
                if refusal.status not in BUSY or (refusal.status == 503 and not refusal.retry_after):
                    raise
                try:
                    seconds = urllib3.Retry().parse_retry_after(refusal.retry_after or "")
                except (urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
                    seconds = 2**attempt
            if monotonic() + seconds > self._deadline:
                raise PullError(f"NetBox asks for a wait of {seconds:,.0f} s, which is too long. Try again after it.")
            sleep(seconds)
        return self._page(session, kind, query)

    def _page(self, session: requests.Session, kind: str, query: dict[str, Any]) -> Record:
        try:
            with session.get(
                f"{self.address}/api/dcim/{kind}/",
                params=query,
                auth=self._token,
                headers={"Accept": "application/json"},
                timeout=(CONNECT_SECONDS, ANSWER_SECONDS),
                allow_redirects=False,
                stream=True,
            ) as response:
                if (status := response.status_code) != 200:
                    raise _Refused(self._refusal(status, kind), status, response.headers.get("Retry-After"))
                body = b"".join(self._chunks(response))
        except (OSError, urllib3.exceptions.HTTPError) as error:  # The errors of requests are OSErrors.
            raise PullError(self._failure(error)) from None
        return self._parse(body)

    def _chunks(self, response: requests.Response) -> Iterator[bytes]:
        """As they come, so that an answer that trickles in still meets the deadline."""
        while chunk := response.raw.read1(2**16, decode_content=True):
            self._bytes += len(chunk)
            if self._bytes > MAX_UPLOAD_BYTES:
                raise PullError(f"NetBox sent more than the {MAX_UPLOAD_BYTES // 2**20} MB that one import takes.")
            if monotonic() > self._deadline:
                raise PullError(f"The pull took more than {PULL_SECONDS // 60} minutes. Import NetBox's CSV exports.")
            yield chunk

    def _parse(self, body: bytes) -> Record:
        try:
            page = json.loads(body)
            is_list = isinstance(page["results"], list) and isinstance(page.get("count"), int | None)
            if is_list and all(isinstance(entry["id"], int) for entry in page["results"]):
                return page
        except (ValueError, RecursionError, KeyError, TypeError):
            pass
        raise PullError(f"{self.address} does not answer like NetBox's API. Check the address, and any sign-in proxy.")

    def _refusal(self, status: int, kind: str) -> str:
        if 300 <= status < 400:
            return (
                f"{self.address} redirects elsewhere (HTTP {status}), and the token is not sent on. "
                "Set the address that a browser ends up at, with https if it has it."
            )
        if status in (401, 403) and kind == "sites":
            return "NetBox refused the token. Check that it is whole, has not expired, and may view sites from here."
        if status in (401, 403):
            return f"The token may not view {kind.replace('-', ' ')}. Grant that permission in NetBox."
        if status == 404:
            return f"There is no NetBox API at {self.address}/api/dcim/{kind}/. Check the address."
        return f"NetBox answered HTTP {status} when asked for its {kind.replace('-', ' ')}. Try again, or see its log."

    def _failure(self, error: Exception) -> str:
        if isinstance(error, requests.exceptions.SSLError):
            return f"No trusted TLS connection to {self.address}. For your own authority, set REQUESTS_CA_BUNDLE."
        if isinstance(error, requests.Timeout | urllib3.exceptions.TimeoutError):
            return f"{self.address} did not answer in time. Check that NetBox is running, and try again."
        return f"The connection to {self.address} failed. Check the address, and that NetBox is running."


def zipped(files: list[SourceFile]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.writestr(file.name, file.data)
    return packed.getvalue()


def _kept(entry: Record, fields: list[str]) -> Record:
    """Of the custom fields, only figures that look like a load or a limit."""
    kept = {key: entry[key] for key in fields if key in entry and key != "custom_fields"}
    if "custom_fields" in fields and isinstance(custom := entry.get("custom_fields"), dict):
        kept["custom_fields"] = {
            name: value for name, value in custom.items() if looks_like_a_figure(name) and FIGURE.fullmatch(str(value))
        }
    return kept


def _ids(entries: list[Record], field: str) -> list[int]:
    nested = (entry.get(field) for entry in entries)
    return sorted({value["id"] for value in nested if isinstance(value, dict) and isinstance(value.get("id"), int)})
