import json

import pytest

from planner.sites import importing
from tests.fuzzing.api import fuzz
from tests.fuzzing.mutations import VALUES, WORDS
from tests.runs import samples

HUGE = "9" * 30
ROUTES = "^/api/v1/(runs|imports|failure-fits|netbox|sites|scenarios|racks)/"


def test_schemathesis_finds_no_server_error(tmp_path):
    status, report = fuzz(tmp_path, 1, 4, "--phases", "fuzzing", "--include-path-regex", ROUTES)
    assert status == 0 and "Traceback" not in report, report


@pytest.mark.parametrize(
    "value", [HUGE, f"-{HUGE}", "9" * 5000, "%00", "%ff", "1e999", "nan", "²"], ids=lambda text: text[:8]
)
def test_no_value_in_an_address_gives_a_server_error(api, db, value):
    site = importing.apply(samples.site()).site.pk
    paths = [
        *(f"{route}/?{name}={value}" for route in ("runs", "racks") for name in ("limit", "offset", "site")),
        *(f"runs/?{name}={value}" for name in ("scenario", "base", "kind")),
        *(f"racks/?{name}={value}" for name in ("power_kw", "power_kw__gte", "number", "q", "hall")),
        *(f"{route}/{value}/" for route in ("runs", "racks", "sites")),
        f"sites/{value}/site.json",
        f"sites/{site}/site.json?scenario={value}",
    ]
    api.raise_request_exception = False
    assert [path[:60] for path in paths if api.get(f"/api/v1/{path}").status_code >= 500] == []


@pytest.mark.parametrize(
    "content_type",
    ["application/json; charset=nothing", "application/json; charset=hex", "multipart/form-data", "text/plain", ""],
)
@pytest.mark.parametrize(
    "body",
    [b"\xff", b"null", b"[[]]", b'{"\\ud800": 1}', b'{"scenario": 1e999, "base": [1]}', b"9" * 5000],
    ids=range(6),
)
def test_no_body_gives_a_server_error(api, db, content_type, body):
    api.raise_request_exception = False
    routes = ("runs", "imports", "failure-fits", "netbox/pulls", "sites", "scenarios", "racks")
    answers = {route: api.generic("POST", f"/api/v1/{route}/", body, content_type).status_code for route in routes}
    assert {route: status for route, status in answers.items() if status >= 500} == {}


def test_no_netbox_address_gives_a_server_error(api, admin_user):
    """Schemathesis leaves this route out. Setting an address calls nothing."""
    api.force_authenticate(admin_user)
    addresses = [*VALUES, *(f"http://{word}" for word in WORDS), *(f"https://[{word}]:{word}" for word in WORDS)]
    bodies = [json.dumps({"address": address}) for address in addresses]
    assert {api.generic("PUT", "/api/v1/netbox/", body, "application/json").status_code for body in bodies} == {
        200,
        400,
    }
