"""The pages on which a planner asks, driven as a browser without scripts would."""

import re

import pytest

from inventory.sitefile.lineups import LINEUPS
from planner.editors.scenario.pasting import pasted_rows
from planner.editors.scenario.timeline import QUARTERS, TRANCHES
from planner.runs.models import Run
from planner.sites import editing, importing
from tests.editors.browsing import Forms
from tests.editors.roadmap import roadmap
from tests.runs import samples


class Page:
    def __init__(self, web, url):
        self.web, self.url, self.response = web, url, web.get(url)

    @property
    def fields(self):
        html = re.sub(r"<template>.*?</template>", "", self.response.text, flags=re.DOTALL)
        return next(form for form in Forms(html).forms if "builds-TOTAL_FORMS" in form)

    def send(self, **changes):
        self.response = self.web.post(self.url, self.fields | {k.replace("__", "-"): v for k, v in changes.items()})
        return self.response

    def save(self, **changes):
        response = self.send(**changes)
        assert response.status_code == 302, re.findall(r"(?:field-error|errorlist)[^>]*>(.*)", response.text)

    def field_labelled(self, label):
        return re.search(rf'<label for="id_([^"]+)">{re.escape(label)}<', self.response.text)[1]


@pytest.fixture
def growth(db):
    return importing.apply(roadmap()).scenario


def exported(site, name):
    site.refresh_from_db()
    return importing.export(site, site.scenarios.get(name=name))


@pytest.mark.parametrize("path", ["", "question/"])
@pytest.mark.parametrize("redraws", [0, 1])
def test_an_untouched_format_2_scenario_loses_nothing(web, growth, path, redraws):
    before, revision = exported(growth.site, "Growth"), growth.site.revision
    page = Page(web, f"/scenarios/{growth.pk}/{path}")
    for _ in range(redraws):
        page.send(edit="add:builds")
    page.save()
    assert exported(growth.site, "Growth") == before
    assert growth.site.revision == revision


def test_a_question_keeps_what_it_does_not_show(web):
    pins = [{"hall": "North", "row": "A", "number": 2, "build": "b", "servers": 1}]
    document = samples.site(pins=pins, builds=[samples.build(gpu_cap_watts=650.5)], seed=3, x_owner="facilities")
    scenario = importing.apply(document).scenario
    page = Page(web, f"/scenarios/{scenario.pk}/question/")
    assert "stay as they are: pins, seed." in page.response.text
    page.save()
    assert exported(scenario.site, scenario.name)["scenario"] == document["scenario"]


def test_fill_it_starts_from_the_latest_rules_and_takes_a_budget_with_its_prices(web, growth):
    page = Page(web, f"/sites/{growth.site_id}/fill/")
    page.send(edit="add:retirements")
    assert "in $, and the site counts in EUR" in page.send(budget="$1.2M").text
    changes = {page.field_labelled("S (EUR)"): "300k", "retirements-0-rack": "old 2"}
    page.save(budget="1 200 000 €", existing_load="measured", optimize="", **changes)
    document = exported(growth.site, "Fill it")
    asked = document["scenario"]
    assert (asked["budget"], asked["redundancy"], asked["retirements"]) == (1_200_000, False, [{"rack": "old 2"}])
    assert not asked.keys() & {"periods", "deliveries", "end"}
    assert document["server_profiles"][0]["price"] == 300_000
    assert Run.objects.get().scenario_name == "Fill it"


def test_a_server_is_enough_and_no_price_passes_to_it(web, site):
    page = Page(web, f"/sites/{site.pk}/target/")
    assert "The objective target needs it" in page.send().text
    changes = {page.field_labelled("server (USD)"): "7", "builds-0-name": "", "builds-0-rack_type": ""}
    page.save(target_gpus="72", builds__0__server_profile="gb200-nvl72", builds__0__max_servers="", **changes)
    document = exported(site, "Reach a target")
    [build] = document["scenario"]["builds"]
    assert (build["name"], build["rack_type"], build["min_servers"]) == ("gb200-nvl72", "gb200-nvl72-rack", 18)
    assert document["scenario"]["objective"] == "target"
    assert 7 not in [profile.get("price") for profile in document["server_profiles"]]


def test_a_lineup_is_edited_as_a_strip(web, growth):
    page = Page(web, f"/scenarios/{growth.pk}/")
    assert "3 racks on 6 positions, 24.0 kW at peak, 32 GPUs" in page.response.text
    page.send(edit="earlier:lineup0-1")
    page.send(edit="extend:lineup0")
    page.send(edit="remove:lineup0-1", lineup0__2__count="3", lineup0__2__servers="4")
    assert "outside the" in page.send(lineup0__1__servers="1").text
    page.save(lineup0__1__servers="4", **{"lineup-name": "Trio"})
    slots = exported(growth.site, "Growth")["scenario"]["lineup_slots"]
    assert [(each["lineup"], each.get("support"), each.get("count"), each.get("servers")) for each in slots] == [
        ("Trio", "net", None, None),
        ("Trio", None, 3, 4),
    ]


@pytest.mark.parametrize("key", LINEUPS)
def test_a_lineup_of_the_catalogue_is_one_click(web, site, key):
    page, lineup = Page(web, f"/sites/{site.pk}/fill/"), LINEUPS[key]
    drawn = f"on {lineup.positions} positions, {lineup.power_kw:,.1f} kW at peak, {lineup.gpus:,} GPUs"
    assert drawn in page.send(edit=f"pick:{key}").text
    page.save()
    assert exported(site, "Fill it")["scenario"]["lineup_slots"][0]["lineup"] == lineup.title


def test_quarters_are_one_click_and_the_end_follows(web, growth):
    page = Page(web, f"/scenarios/{growth.pk}/question/")
    page.send(edit="quarters:4")
    page.save()
    scenario = exported(growth.site, "Growth")["scenario"]
    assert [each["name"] for each in scenario["periods"]] == [
        "First",
        "Q2 2027",
        "Q3 2027",
        "Q4 2027",
        "Q1 2028",
        "Q2 2028",
    ]
    assert scenario["end"] == "2028-07-01"


PASTED = {
    "paste-periods": "Quarter\tQ2 2027\tQ3 2027\nDemand\t1,680\t2400\nBudget (€M)\t1.5\t2\n",
    "paste-capacity_changes": "Date\tHall\tNode\tValue (MW)\tNote\n03/07/2027\tH\t\t0.12\tx\n1.8.2027\t\tUPS\t0.3\t\n",
    "paste-deliveries": "Jul 1, 2027\t12\tS",
    "paste-retiring": "Rack\tRetirement date\nold 2\t1.7.2027\n",
    "paste-upgrades": "H\t20 kW\t350k €\tQ3 2027",
}


def test_pasted_tables_fill_the_timeline_once_the_dates_are_clear(web, growth):
    before, page = exported(growth.site, "Growth"), Page(web, f"/scenarios/{growth.pk}/question/")
    asked = page.send(end="", **PASTED).text
    assert "3 July 2027 or 7 March 2027" in asked and 'name="date-order"' in asked
    assert exported(growth.site, "Growth") == before
    page.send(edit="draw", **{"date-order": "day-first"})
    page.save()
    document = exported(growth.site, "Growth")
    scenario = document["scenario"]
    periods = [(each["name"], each["demand_gpus"], each["budget"]) for each in scenario["periods"][1:]]
    assert periods == [("Q2 2027", 1680, 1_500_000), ("Q3 2027", 2400, 2_000_000)]
    assert [(each["date"], each["limit"], each["value"]) for each in document["capacity_changes"][1:]] == [
        ("2027-07-03", "hall_power_kw", 120),
        ("2027-08-01", "node_capacity_kw", 300),
    ]
    assert [rack["retire_on"] for rack in document["racks"]] == ["2027-04-01", "2027-07-01"]
    assert scenario["deliveries"][1] == {"build": "S", "date": "2027-07-01", "servers": 12}
    assert (scenario["upgrades"][1]["adds"], scenario["upgrades"][1]["price"]) == (20, 350_000)


def test_the_timeline_saves_all_or_nothing(web, growth):
    before, page = exported(growth.site, "Growth"), Page(web, f"/scenarios/{growth.pk}/question/")
    of_site = {"capacity_changes-0-value": "1 MW", "retiring-0-DELETE": "on"}
    assert "Another period has one" in page.send(periods__1__budget="", **of_site).text
    assert exported(growth.site, "Growth") == before
    page.save(periods__1__budget="5")
    document = exported(growth.site, "Growth")
    assert document["capacity_changes"][0]["value"] == 1000
    assert "retire_on" not in document["racks"][0]


def test_the_timeline_does_not_overwrite_a_tranche_that_it_has_not_shown(web, growth):
    page = Page(web, f"/scenarios/{growth.pk}/question/")
    tranche = {"name": "Theirs", "date": "2028-01-01", "limit": "hall_power_kw", "hall": "H", "value": 99}
    editing.create_records(growth.site, "capacity_changes", [tranche])
    page.send(edit="quarters:1")
    assert page.send().status_code == 409
    assert growth.site.capacity_changes.count() == 2


@pytest.mark.parametrize(
    ("table", "text", "cause"),
    [
        (QUARTERS, "Start\tDemand\tOpex\nQ1 2027\t5\t6", "'Opex' is not one of"),
        (QUARTERS, "Q1 2027,1,200", "commas"),
        (QUARTERS, "Q1 2027\t1\t2\t3\t4", "too many columns"),
        (TRANCHES, "Date\tHall\tNode\nQ1 2027\tH\tUPS", "another column"),
    ],
)
def test_a_paste_that_takes_a_guess_names_the_cause(table, text, cause):
    with pytest.raises(ValueError, match=cause):
        pasted_rows(table, text)
