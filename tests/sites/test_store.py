import itertools
import json
import random

import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction

from inventory.generator.synthetic import synthetic_site
from inventory.models import MODELS, Device, Hall, PositionRun, PowerNode, Rack, Site
from inventory.sitefile.positions import numbers_of
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.validation import validate
from inventory.store.references import InUse
from inventory.store.sites import StaleSite
from planner.sites import editing, importing
from tests.inventory.sites import FULL, JUNK, full, paths_in, problems_of

pytestmark = pytest.mark.django_db


@pytest.fixture
def site():
    return importing.apply(full()).site


def stored(site):
    connection.check_constraints()
    return importing.export(site, importing.default_scenario(site))


def by_position(document):
    return {
        (run["row"], number): {name: value for name, value in run.items() if name not in ("first", "last")}
        for run in document["positions"]
        for number in numbers_of(run)
    }


def test_a_site_exports_as_it_came_in(site):
    assert json.dumps(stored(site), sort_keys=True) == json.dumps(FULL, sort_keys=True)
    assert Rack.objects.get(name="r2").feeds.get().parent.name == "a"


@pytest.mark.parametrize("options", [{}, {"delete_missing": True}, {"keep_absent": True}])
def test_the_same_file_twice_changes_nothing(options):
    raw = full({"scenario.builds.1": {"name": "dgx", "server_profile": "dgx-h100", "rack_type": "eia-48u"}})
    first = importing.apply(raw)
    again = importing.apply(raw, site=first.site, **options)
    assert (again.changed, again.changes, again.revision) == (False, [], 1)
    assert (again.scenario, again.scenario.revision) == (first.scenario, 1)


def test_sites_share_nothing(site):
    other = importing.apply(full({"server_profiles.0.gpu_watts": 900})).site
    assert stored(site) == FULL
    editing.delete_site(site)
    assert stored(other)["server_profiles"][0]["gpu_watts"] == 900
    assert not any(model.objects.exclude(site=other).exists() for model in MODELS.values())


def test_a_preview_says_what_would_change_and_writes_nothing(site):
    new = {"name": "r3", "hall": "H", "row": "A", "number": 5, "power_kw": 1, "weight_kg": 1}
    outcome = importing.preview({"racks": [new, {"name": "r1", "power_kw": 12}]}, site=site).as_dict()
    assert outcome["tables"]["racks"] == {"created": 1, "changed": 1, "unchanged": 0, "deleted": 0, "kept": 1}
    assert outcome["changes"][0] == {
        "table": "racks",
        "record": "r1",
        "action": "changed",
        "fields": {"power_kw": {"before": 10.2, "after": 12}},
    }
    assert stored(site) == FULL
    assert (importing.preview(FULL).site, Site.objects.count()) == (None, 1)


def test_a_partial_file_keeps_what_it_does_not_mention(site):
    importing.apply({"racks": [{"name": "r1", "gpus": 8, "external_id": None}]}, site=site)
    assert stored(site) == validate(full({"racks.0.gpus": 8, "racks.0.external_id": None}))
    assert site.revision == 2


def test_a_whole_file_replaces_its_records_unless_asked_not_to(site):
    raw = validate(full({"halls.0.power_kw": None, "reservations": None}))
    assert not importing.apply(raw, site=site, keep_absent=True).changed
    importing.apply(raw, site=site)
    assert stored(site) == raw | {"reservations": FULL["reservations"]}


def test_deleting_is_explicit_and_a_partial_file_deletes_only_in_its_tables(site):
    importing.apply({"racks": [{"name": "r2"}]}, site=site, delete_missing=True)
    assert stored(site) == full({"racks": FULL["racks"][1:]})


def test_deleting_something_in_use_names_its_users(site):
    with pytest.raises(InUse, match=r"racks 'r2': It is used by unit reservation 'patching', device 'box'"):
        importing.apply({"racks": [{"name": "r1"}]}, site=site, delete_missing=True)


def test_a_rename_by_external_id_carries_every_reference_along(site):
    before = set(Rack.objects.values_list("pk", "hall"))
    renames = {
        "halls": [{"external_id": "h1", "name": "Main"}],
        "rows": [{"external_id": "r1", "name": "Front"}],
        "pods": [{"external_id": "p1", "name": "Pod"}],
    }
    importing.apply(renames, site=site)
    expected = json.dumps(FULL).replace('"H"', '"Main"').replace('"A"', '"Front"').replace('"p"', '"Pod"')
    assert stored(site) == json.loads(expected)
    assert set(Rack.objects.values_list("pk", "hall")) == before


def test_a_preview_leaves_out_netboxs_checksums(site):
    update = {"external_id": "h1", "power_kw": 12345, "x_netbox_given": "abc"}
    [change] = importing.preview({"halls": [update]}, site=site).as_dict()["changes"]
    assert list(change["fields"]) == ["power_kw"]


def test_records_can_swap_names_and_positions(site):
    swaps = {"power_nodes.0.name": "b", "power_nodes.1.name": "a", "racks.0.number": 2, "racks.1.number": 1}
    importing.apply(full(swaps), site=site)
    assert stored(site) == full(swaps)
    assert PowerNode.objects.get(name="whip").parent.external_id == "n2"


def test_part_of_a_run_can_be_changed(site):
    importing.apply({"positions": [{"hall": "H", "row": "A", "first": 5, "last": 6, "max_kw": 9}]}, site=site)
    expected = by_position(FULL)
    for number in (5, 6):
        expected["A", number]["max_kw"] = 9
    assert by_position(stored(site)) == expected


def test_laying_runs_over_runs_equals_changing_each_position():
    rng = random.Random(1)

    def random_runs():
        cuts = sorted(rng.sample(range(1, 14), 4))
        spans = [(first, end - 1) for first, end in itertools.pairwise(cuts) if rng.random() < 0.7]
        runs = [{"hall": "H", "row": "A", "first": first, "last": last} for first, last in spans]
        return [run | {rng.choice(["max_kw", "width_m"]): rng.choice([1, 2])} for run in rng.sample(runs, len(runs))]

    for _ in range(40):
        document = {"site": "s", "halls": [{"name": "H"}], "positions": random_runs()}
        site, expected = importing.apply(document).site, by_position(document)
        update = {"positions": random_runs()}
        for place, fields in by_position(update).items():
            expected[place] = expected.get(place, {}) | fields
        importing.apply(update, site=site)
        assert by_position({"positions": []} | stored(site)) == expected
        assert not importing.preview(update, site=site).changed


def test_with_deletion_any_site_becomes_exactly_the_file(site):
    editing.delete_scenario(importing.default_scenario(site))
    for seed, kind in enumerate(["mixed", "plain", "moves", "mixed"]):
        document = synthetic_site("hall", kind, seed)
        random.Random(seed).shuffle(document["power_nodes"])
        importing.apply(document, site=site, delete_missing=True)
        assert stored(site) == document


def test_problems_point_into_the_file_not_into_the_merged_site(site):
    raw = {"racks": [{"name": "r2", "power_kw": -1}, {"name": "r9"}]}
    problems = problems_of(raw, lambda raw: importing.apply(raw, site=site))
    assert {(p.record, p.index) for p in problems} == {("r2", 0), ("r9", 1)}


def test_a_change_that_breaks_a_stored_scenario_is_refused(site):
    editing.save_scenario(
        site, FULL["scenario"] | {"name": "capped", "builds": [FULL["scenario"]["builds"][0] | {"gpu_cap_watts": 600}]}
    )
    with pytest.raises(InvalidSite, match=r"stored scenario 'capped'.*above the TDP"):
        importing.apply({"server_profiles": [{"name": "s", "gpu_watts": 500}]}, site=site)


def test_a_failure_in_mid_write_leaves_the_site_as_it_was(site):
    def crash(done, total):
        if done == total:
            raise RuntimeError

    changed = full({"halls.0.power_kw": 1, "racks.0.gpus": 1})
    for target in (site, None):
        with pytest.raises(RuntimeError):
            importing.apply(changed, site=target, on_progress=crash)
    assert (stored(site), Site.objects.get().revision) == (FULL, 1)


def test_a_stale_preview_is_not_applied(site):
    seen = importing.preview(FULL, site=site).revision
    editing.update_site(site, {"description": "edited"})
    with pytest.raises(StaleSite):
        importing.apply(FULL, site=site, expected_revision=seen)


def test_a_snapshot_is_resolved(site):
    assert importing.snapshot(importing.default_scenario(site))["racks"][1]["power_kw"] == 0.7505


@pytest.mark.once
def test_junk_laid_over_a_site_is_refused_or_stored_validly(site):
    rng, accepted = random.Random(2), 0
    for path in paths_in(FULL):
        raw = full({path: rng.choice(JUNK)})
        with transaction.atomic():
            try:
                outcome = importing.apply(
                    raw, site=site, delete_missing=rng.random() < 0.5, keep_absent=rng.random() < 0.5
                )
            except InvalidSite:
                continue
            accepted += 1
            assert importing.export(site, outcome.scenario) == outcome.document
            connection.check_constraints()
            transaction.set_rollback(True)
    assert accepted > 10


def test_the_number_of_queries_does_not_grow_with_the_site(django_assert_max_num_queries):
    document = synthetic_site("building", "mixed")
    with django_assert_max_num_queries(70):
        outcome = importing.apply(document)
    with django_assert_max_num_queries(40):
        assert importing.export(outcome.site, outcome.scenario) == document


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (Hall, {"name": "same"}),
        (Hall, {"power_kw": -1}),
        (Hall, {"external_id": "same"}),
        (Rack, {"number": 1}),
        (Rack, {"liquid_share": 1.5}),
        (Rack, {"status": "lost"}),
        (PositionRun, {"last": 0}),
        (PowerNode, {"failover_kw": 1}),
        (PowerNode, {"capacity_kw": None}),
        (Device, {"rack": None}),
    ],
)
def test_the_database_itself_refuses_nonsense(site, model, change):
    with pytest.raises(IntegrityError), transaction.atomic():
        model.objects.update(**change)


def test_migrations_are_in_step_with_the_models():
    call_command("makemigrations", "inventory", "scenarios", "--check", "--dry-run", verbosity=0)


@pytest.mark.shared
def test_the_sample_sites_survive_the_database(shared):
    for path in [*shared.glob("sites/[hb]*-*80*.json"), *shared.glob("sites/small/*.json")]:
        raw = json.loads(path.read_text())
        assert stored(importing.apply(raw).site) == raw, path.name


def test_an_edit_reserves_no_position_twice_but_a_file_may_have():
    row = {"hall": "H", "row": "A"}
    held = [row | {"name": "one", "first": 1, "last": 2}, row | {"name": "two", "first": 2}]
    floor = {"site": "S", "halls": [{"name": "H"}], "positions": [row | {"first": 1, "last": 6}]}
    site = importing.apply(floor | {"reservations": held}).site
    editing.update_records(site, "reservations", {site.reservations.get(name="two").pk: {"purpose": "Tests"}})
    power, free = {"name": "power", "hall": "H", "power_kw": 5}, row | {"name": "free", "first": 3, "last": 4}
    pks = editing.create_records(site, "reservations", [power, free])
    for clash in (row | {"first": 4, "last": 5}, row, {"hall": "H"}):
        with pytest.raises(InvalidSite, match="holds too") as refusal:
            editing.create_records(site, "reservations", [power | {"name": "more"}, clash | {"name": "new"}])
        assert [problem.index for problem in refusal.value.problems] == [1]
    for pk, update in zip(pks, ({"power_kw": None}, {"first": 2}), strict=True):
        with pytest.raises(InvalidSite, match="'one' holds too"):
            editing.update_records(site, "reservations", {pk: update})
    assert site.reservations.count() == 4
