import pytest

from inventory.files.writing import save_site
from inventory.intake import load_site
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.validation import validate
from planner.sites import editing, importing
from tests.optimizer.cluster.sites import JOB, site

EVERYTHING = {
    "fabric": {"kind": "roce", "roce_leaf_switch": "sn5600", "oversubscription": 3.5, "cable_slack": 0.05},
    "storage": {"capacity_tb": 1200, "location": "outside", "unit_name": "=Box 01"},
    "failures": {"early_life_factor": 1.5, "spare_confidence": 0.999},
    "failure_modes": [{"name": "1E5", "rate": 0.125, "repair_hours": 0}],
    "jobs": [JOB | {"mfu": 0.38, "sharding": "full", "arrival_day": 2.5}],
}


def test_a_fabric_brings_the_switches_of_both_kinds():
    models = validate(site(fabric=EVERYTHING["fabric"]))["switch_models"]
    assert {model["name"] for model in models} == {"sn5600", "qm9700", "arista-7808"}


@pytest.mark.parametrize(
    ("scenario", "table", "field"),
    [
        ({"fabric": {"kind": "ethernet"}}, "fabric", "kind"),
        ({"fabric": {}}, "fabric", "kind"),
        ({"fabric": {"kind": "roce", "oversubscription": 0.5}}, "fabric", "oversubscription"),
        ({"fabric": {"kind": "roce", "roce_leaf_switch": "minipak2"}}, "fabric", "roce_leaf_switch"),
        ({"fabric": {"kind": "roce", "two_tiers": True}}, "fabric", "two_tiers"),
        ({"storage": {"unit_tb": 0}}, "storage", "unit_tb"),
        ({"failures": {"spare_confidence": 1}}, "failures", "spare_confidence"),
        ({"jobs": [JOB | {"mfu": 0}]}, "jobs", "mfu"),
        (
            {"storage": {}, "support": [{"name": "fabric-pod", "power_kw": 1, "per_gpus": 8, "scope": "pod"}]},
            "support",
            "name",
        ),
    ],
)
def test_names_the_field_that_is_wrong(scenario, table, field):
    with pytest.raises(InvalidSite) as caught:
        validate(site(**scenario))
    assert [(problem.table, problem.field) for problem in caught.value.problems] == [(table, field)]


@pytest.mark.parametrize("scenario", [EVERYTHING, {"storage": {}, "failures": {}}])
@pytest.mark.parametrize("name", ["site.json", "site.xlsx", "folder"])
def test_files_keep_the_cluster(scenario, name, tmp_path):
    document = validate(site(**scenario))
    save_site(document, tmp_path / name)
    assert load_site(tmp_path / name) == document


@pytest.mark.django_db
@pytest.mark.parametrize("scenario", [EVERYTHING, {"storage": {}, "failures": {}}])
def test_the_database_keeps_the_cluster(scenario):
    stored = importing.apply(site(**scenario))
    assert importing.export(stored.site, stored.scenario) == validate(site(**scenario))
    assert not importing.apply(site(**scenario), site=stored.site, delete_missing=True).changed


@pytest.mark.django_db
def test_a_fabric_follows_a_renamed_switch_and_keeps_it_from_being_deleted():
    stored = importing.apply(site(fabric={"kind": "roce"}))
    chassis = stored.site.switch_models.get(name="arista-7808").pk
    with pytest.raises(InvalidSite, match="used by the fabric of scenario 'Scenario'"):
        editing.delete_records(stored.site, "switch_models", [chassis])
    editing.update_records(stored.site, "switch_models", {chassis: {"name": "ours"}})
    fabric = importing.export(stored.site, stored.scenario)["scenario"]["fabric"]
    assert fabric == {"kind": "roce", "roce_spine_switch": "ours", "roce_core_switch": "ours"}
