import copy
import json

import pytest

from tests.accounts.stored_schema import STORED, breaking_changes, present_schema

RACK = "/api/v1/racks/{id}/"


@pytest.fixture(scope="module")
def stored():
    return json.loads(STORED.read_text())


def test_the_api_keeps_every_promise_of_the_stored_schema(stored):
    present = present_schema()
    assert breaking_changes(stored, present) == []
    # So that what was added is protected too. The wording may differ.
    assert breaking_changes(present, stored) == [], "Store the additions: python -m tests.accounts.stored_schema"


def after(stored, change):
    old = stored | {"paths": {path: stored["paths"][path] for path in (RACK, "/api/v1/runs/")}}
    new = copy.deepcopy(old)
    shapes = new["components"]["schemas"]
    change(new["paths"], shapes["RacksRecordRequest"], shapes["RacksRecord"])
    return "\n".join(breaking_changes(old, new))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda paths, sent, given: paths[RACK].pop("put"), "PUT /api/v1/racks/{id}/ is gone"),
        (lambda paths, sent, given: paths[RACK]["get"]["responses"].pop("200"), "answer 200 is gone"),
        (lambda paths, sent, given: paths["/api/v1/runs/"]["get"]["parameters"].pop(), "parameters.query."),
        (lambda paths, sent, given: given["properties"].pop("power_kw"), "200.power_kw is gone"),
        (lambda paths, sent, given: given["properties"]["name"].update(nullable=True), "may now be null"),
        (lambda paths, sent, given: given["properties"]["number"].update(type="number"), "changed its type"),
        (lambda paths, sent, given: given["required"].remove("name"), "may now be missing"),
        (lambda paths, sent, given: sent["required"].append("power_kw"), "is now required"),
        (lambda paths, sent, given: sent["properties"]["power_kw"].update(maximum=5), "tighter maximum"),
        (lambda paths, sent, given: sent["properties"]["name"].update(enum=["a"]), "fewer values"),
        (lambda paths, sent, given: sent["properties"]["power_kw"].pop("nullable"), "no longer takes null"),
    ],
)
def test_a_breaking_change_is_noticed(stored, change, complaint):
    assert complaint in after(stored, change)


def test_additions_break_nothing(stored):
    def add(paths, sent, given):
        paths["/api/v1/more/"] = paths[RACK]
        sent["properties"]["colour"] = given["properties"]["colour"] = {"type": "string"}
        sent["properties"]["number"]["type"] = "number"
        sent["required"].remove("name")

    assert after(stored, add) == ""
