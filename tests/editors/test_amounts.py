"""A field takes the unit that its page shows."""

import random

import pytest

from inventory.models import Site
from inventory.sitefile.problems import InputProblem
from inventory.sitefile.schema import HALLS
from planner.accounts.units import conversion
from planner.accounts.units.fields import AmountField
from planner.decisions.whatif.service import record_of
from planner.imports.questions import topics_of
from planner.sites import importing
from planner.ui.wording import in_words
from tests.editors.browsing import Forms, form_in, submit
from tests.runs import samples

LONG = 1360.7771101


@pytest.fixture
def us():
    token = conversion.current_system.set(lambda: "us")
    yield
    conversion.current_system.reset(token)


@pytest.fixture
def scenario(db):
    support = {"name": "net", "power_kw": 1, "per_gpus": 64, "weight_kg": 450.123, "airflow_cfm": 333.333}
    document = samples.site(support=[support | {"scope": "hall"}])
    document["rack_types"][0]["weight_kg"] = 100
    document["racks"][0] |= {"weight_kg": 300.0449, "power_kw": 5.8614214034}
    document["positions"][0]["max_kg"] = LONG
    document["rows"] = [{"hall": "North", "name": "A", "max_kg": 3000}]
    document["cooling_zones"] = [{"name": "Air", "capacity_kw": 500, "capacity_cfm": 50_000}]
    return importing.apply(document).scenario


def choose(web, system):
    web.post("/account/units/", {"system": system})


def rack_url(site):
    return f"/sites/{site.pk}/inventory/racks/{site.racks.get().pk}/"


@pytest.mark.parametrize(
    ("typed", "unit", "stored"),
    [
        ("6000", "kg", 2721.6),
        ("6614", "kg", 3000),
        ("6000.5", "kg", 2721.8),
        ("0.5", "kg", 0.227),
        ("0", "kg", 0),
        ("2", "m", 0.6096),
        ("1.97", "m", 0.6),
        ("500", "CFM", 500),
    ],
)
def test_a_typed_amount_is_stored_short(us, typed, unit, stored):
    assert AmountField(unit=unit, label="").clean(typed) == stored


def test_what_is_typed_is_shown_again_and_what_is_shown_is_saved_unchanged(us):
    chance = random.Random(1)
    for unit in ("kg", "m") * 300:
        field, figure = AmountField(unit=unit, label=""), chance.random() * 10 ** chance.randint(0, 6)
        assert field.clean(field.prepare_value(figure)) == figure
        typed = chance.randint(1, 10**5)
        assert field.prepare_value(field.clean(str(typed))) == str(typed)


def test_a_what_if_takes_the_units_of_its_row(web, scenario):
    url = f"/scenarios/{scenario.pk}/what-if/"

    def override(limit, value):
        row = next(form for form in Forms(web.get(url).text).forms if form.get("limit") == [limit])
        return web.post(url, row | {"value": value}, follow=True).text

    assert "<strong>90,000 m³/h" in override("zone_capacity_cfm", "90000")
    choose(web, "us")
    assert "6,614 lb" in web.get(url).text
    assert "<strong>6,000 lb" in override("row_max_kg", "6000")
    web.post(url, {"limit": "position_max_kg", "hall": "North", "value": "4409", "replaces": "3000"})
    stored = [(each["value"], each.get("replaces")) for each in record_of(scenario)["overrides"]]
    assert stored == [(52_972, None), (2721.6, None), (2000, LONG)]


@pytest.mark.parametrize("system", ["metric", "us"])
def test_untouched_forms_save_what_was_stored(web, scenario, system):
    choose(web, system)
    before, site = record_of(scenario), scenario.site
    assert submit(web, f"/scenarios/{scenario.pk}/", redundancy=before.get("redundancy", "")).status_code == 302
    assert record_of(scenario)["support"] == before["support"]
    assert submit(web, rack_url(site), role="kept").status_code == 302
    assert site.racks.values_list("role", "weight_kg").get() == ("kept", 300.0449)


def test_a_form_is_read_in_the_units_that_it_showed(web, scenario):
    choose(web, "us")
    page = web.get(url := rack_url(scenario.site))
    assert "Weight (lb)" in page.text
    assert form_in(page)["weight_kg"] == ["661"]
    choose(web, "metric")
    refused = web.post(url, form_in(page) | {"weight_kg": "1000", "gpus": "-1"})
    assert "Weight (lb)" in refused.text
    web.post(url, form_in(refused) | {"gpus": ""})
    assert scenario.site.racks.get().weight_kg == 453.6


def test_a_conflict_does_not_round_the_figure_of_the_other_user(web, scenario):
    choose(web, "us")
    mine = form_in(web.get(url := rack_url(scenario.site)))
    choose(web, "metric")
    submit(web, url, weight_kg="400.0449")
    conflict = web.post(url, mine | {"role": "mine"})
    assert conflict.status_code == 409
    web.post(url, form_in(conflict))
    assert scenario.site.racks.values_list("role", "weight_kg").get() == ("mine", 400.0449)


def test_bulk_edits_and_settings_take_the_units_too(web, scenario):
    choose(web, "us")
    site = scenario.site
    url = f"/sites/{site.pk}/inventory/racks/edit/"
    web.post(url, form_in(web.post(url, {"ids": site.racks.get().pk})) | {"weight_kg": "1102"})
    assert site.racks.get().weight_kg == 500
    settings = f"/sites/{site.pk}/inventory/settings/"
    assert " ft." in submit(web, settings, altitude_m="90000").context["form"].errors["altitude_m"][0]
    submit(web, settings, altitude_m="5000")
    site.refresh_from_db()
    assert site.altitude_m == 1524


def test_the_wizard_takes_the_units_too(web):
    choose(web, "us")
    form = form_in(web.get("/sites/new/"), "rack_width_m")
    assert form["rack_width_m"] == ["1.97"]
    web.post("/sites/new/", form | {"position_kg": "4409", "hot_aisle_m": "4"})
    site = Site.objects.get()
    hall = HALLS.value(record := importing.export(site)["halls"][0], "rack_width_m"), record["hot_aisle_m"]
    assert hall == (0.6, 1.2192)
    assert set(site.positions.values_list("max_kg", flat=True)) == {2000}


def test_an_import_s_question_takes_the_units_too(us):
    report = {"questions": [{"key": "floor_kg", "label": "Floor limit", "unit": "kg", "default": "1000"}]}
    [topic] = topics_of(report, {"floor_kg": "1360.777"}, lambda key, field: field)
    [field] = topic["fields"]
    assert (field.label, field.initial, field.widget.attrs["placeholder"]) == ("Floor limit (lb)", "3000", "2205")
    assert not field.has_changed(field.initial, "3000")
    assert [field.clean(text) for text in ("6000", "900 kg", "6,000.5")] == ["2721.6 kg", "900 kg", "6,000.5 lb"]


def test_lists_round(web, scenario):
    text = web.get(f"/sites/{scenario.site_id}/inventory/racks/").text
    assert ">5.861 kW<" in text
    assert ">300 kg<" in text


def test_errors_use_labels(web, scenario):
    refused = submit(web, f"/scenarios/{scenario.pk}/", **{"builds-0-min_servers": 3, "builds-0-max_servers": 2})
    assert "It is above “Most servers”, which is 2." in refused.text
    refused = submit(web, f"/scenarios/{scenario.pk}/", **{"failures-spare_confidence": 10})
    errors = refused.context["form"].cluster.sections["failures"].form.errors
    assert errors == {"spare_confidence": ["It is out of range. Give a value from 50% to 99.9999%."]}
    assert "leave “Target GPUs” out" in submit(web, f"/scenarios/{scenario.pk}/", target_gpus=8).text


def test_the_names_that_a_user_gave_stay_as_they_are(us):
    message = "The rack's row 'max_kg of 5 m' is not in power_nodes, and holds 3,000 kg."
    problem = InputProblem(table="racks", record="r_1", field="weight_kg", message=message, remedy="Give max_kg in kg.")
    assert in_words(problem) == (
        "Rack r_1, weight: The rack's row 'max_kg of 5 m' is not in power nodes, and holds 6,614 lb. "
        "Give “Weight limit” in lb."
    )
