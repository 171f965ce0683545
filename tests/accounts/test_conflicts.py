from concurrent.futures import ThreadPoolExecutor

import pytest

from planner.sites import editing
from tests.runs import samples


@pytest.fixture(params=["racks", "scenarios", "sites"])
def record(request, site, scenario):
    """Its address, and two changes to it."""
    pk, field, values = {
        "racks": (site.racks.get().pk, "power_kw", (1, 2)),
        "scenarios": (scenario.pk, "power_margin", (0.1, 0.2)),
        "sites": (site.pk, "description", ("one", "two")),
    }[request.param]
    return f"/api/v1/{request.param}/{pk}/", *({field: value} for value in values)


def test_the_second_of_two_editors_gets_a_conflict(admin_user, api, record):
    path, first, second = record
    api.force_authenticate(admin_user)
    seen = api.get(path)
    precondition = {"If-Match": seen["ETag"]}
    saved = api.patch(path, first, headers=precondition)
    assert saved.status_code == 200
    for method, body in ((api.patch, second), (api.put, seen.json() | second), (api.delete, None)):
        refused = method(path, body, headers=precondition)
        assert (refused.status_code, refused.json()["code"]) == (412, "conflict")
    assert api.get(path).json() == saved.json()
    assert api.patch(path, second, headers={"If-Match": f"W/{saved['ETag']}"}).status_code == 200


def test_a_change_to_another_record_is_no_conflict(api, site, record):
    path, first, _ = record
    tag = api.get(path)["ETag"]
    editing.create_records(site, "halls", [{"name": "East"}])
    assert api.patch(path, first, headers={"If-Match": tag}).status_code == 200


def test_a_client_without_a_precondition_overwrites(api, record):
    path, first, second = record
    seen = api.get(path).json()
    assert [api.put(path, seen | change).status_code for change in (first, second)] == [200, 200]
    assert api.patch(path, first, headers={"If-Match": "*"}).status_code == 200
    assert api.patch(path, second, headers={"If-Match": "unquoted"}).status_code == 412


def test_a_list_needs_the_tag_of_each_record(api, site):
    ids = list(site.halls.values_list("pk", flat=True))
    tags = {"If-Match": ", ".join(api.get(f"/api/v1/halls/{pk}/")["ETag"] for pk in ids)}
    assert api.patch("/api/v1/halls/", [{"id": ids[1], "power_kw": 6}], headers=tags).status_code == 200
    assert api.patch("/api/v1/halls/", [{"id": pk, "power_kw": 7} for pk in ids], headers=tags).status_code == 412
    assert not site.halls.filter(power_kw=7).exists()


def test_an_import_may_insist_on_the_revision_of_its_dry_run(api, site):
    path, more = f"/api/v1/imports/?site={site.pk}", {"halls": [{"name": "East"}]}
    revision = api.post(f"{path}&dry_run=true", more).json()["revision"]
    editing.update_site(site, {"description": "Meanwhile"})
    assert api.post(f"{path}&revision={revision}", more).status_code == 409
    assert api.post(f"{path}&revision={revision + 1}", more).status_code == 201


def test_of_simultaneous_editors_exactly_one_wins(server):
    site = server.import_site(samples.site())["site"]
    path = f"racks/{server.api('GET', f'racks/?site={site}').json()['results'][0]['id']}/"
    precondition = {"If-Match": server.api("GET", path).headers["ETag"]}
    with ThreadPoolExecutor(6) as pool:
        answers = list(
            pool.map(lambda kw: server.api("PATCH", path, json={"power_kw": kw}, headers=precondition), range(1, 7))
        )
    assert sorted(answer.status_code for answer in answers) == [200] + [412] * 5
    assert server.api("GET", path).json() == next(answer.json() for answer in answers if answer.ok)
