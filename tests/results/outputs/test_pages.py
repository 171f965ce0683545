"""What the pages of a result claim."""

import html
import re

from django.utils.html import strip_tags

from planner.decisions.whatif.service import record_of
from planner.runs import parts, service
from planner.runs.models import Run
from planner.sites import editing
from tests.results.outputs.sites import guessed_site, moving_site, site, wet_site


def text_of(web, url, **query):
    response = web.get(url, query, follow=True)
    assert response.status_code == 200
    return " ".join(html.unescape(strip_tags(response.text.replace("><", "> <"))).split())


def rewrite(run, name, change):
    part = run.parts.get(name=name)
    part.data = parts.compressed(change(parts.unpacked(part)))
    part.save()


def test_no_page_shows_a_bare_proof_of_assumed_figures(web, api, run_of):
    run = run_of(guessed_site())
    found = api.get(f"/api/v1/runs/{run.pk}/").json()["result"]["rests_on"]
    assert (run.status, found["assumed_kw"]) == ("optimal", 6)
    for page in ("", "report/", "assumptions/"):
        text = text_of(web, f"/runs/{run.pk}/{page}")
        assert "6 kW of existing load, 1 rating and 4 positions" in text
        assert [text.count(sentence) for sentence in found["sentences"]] == [1] * 4
    for page in ("", "report/", "limits/"):
        assert text_of(web, f"/runs/{run.pk}/{page}").count(found["qualifier"]) == 1
    for url in (f"/runs/{run.pk}/", "/runs/", f"/sites/{run.site_id}/"):
        assert "Optimal on assumptions" in text_of(web, url)
    assert "On assumptions" in text_of(web, "/")
    assert found["qualifier"] in text_of(web, "/compare/", run=[run.pk, run_of(run.scenario).pk])
    assert "Proven optimal" in text_of(web, run_of(site() | {"site": "Oak"}).get_absolute_url())


def test_each_assumed_figure_leads_to_its_record(web, run_of):
    run = run_of(guessed_site())
    url = f"/sites/{run.site_id}/assumed/"
    assert url in web.get(run.get_absolute_url()).text
    rows = web.get(url).context["rows"]
    assert [(row["guess"].title, row["value"]) for row in rows] == [
        ("Hall East", "30 kW"),
        ("Positions East / A / 3 to 6", ""),
        ("Rack old", "6 kW"),
    ]
    for row, table in zip(rows, ("halls", "positions", "racks"), strict=True):
        assert re.search(rf"/{table}/\d+/", web.get(row["url"]).url)
    assert len(web.get(url, {"topic": "floor"}).context["rows"]) == 1
    assert "That this floor exists" in text_of(web, f"/runs/{run.pk}/position/", hall="East", row="A", number=6)


def test_a_run_stored_without_the_newer_keys_still_opens(web, run_of):
    run = run_of(moving_site())

    def older(plan):
        for record in (plan, *plan["halls"], *plan["stranded"]):
            for key in ("rests_on", "replaced_cabinets", "today_kw", "moved_kw", "liquid_kw"):
                record.pop(key, None)
        return plan

    rewrite(run, "overview", older)
    rewrite(run, "answer", older)
    assert "Existing racks after the moves (kW)" in text_of(web, f"/runs/{run.pk}/report/")
    assert "All cooling" in text_of(web, run.get_absolute_url())
    assert web.get(f"/api/v1/runs/{run.pk}/layout.xlsx").status_code == 200


def test_compare_measures_a_what_if_against_the_plain_run_whichever_is_named_first(web, run_of):
    first = run_of(site())
    more = {"name": "More", "limit": "hall_power_kw", "hall": "East", "value": 40}
    rules = site()["scenario"] | {"name": "What if", "overrides": [more]}
    what_if, plain = run_of(editing.save_scenario(first.site, rules)), run_of(first.scenario)

    def gpus(**query):
        return web.get("/compare/", query).context["figures"][0]["cells"]

    assert gpus(run=[what_if.pk, plain.pk]) == gpus(run=[plain.pk, what_if.pk]) == [(16, None), (24, 8)]
    assert gpus(run=[plain.pk, what_if.pk], base=what_if.pk) == [(24, None), (16, -8)]
    assert web.get("/compare/", {"run": [plain.pk, first.pk]}).context["runs"] == [first, plain]


def test_a_hall_has_one_load_today_though_a_rack_leaves_it(web, run_of):
    run = run_of(moving_site())
    response = web.get(f"/runs/{run.pk}/report/")
    halls = [
        (h["today_kw"], h["reserved_kw"], h["moved_kw"], h["hall_power"]["today"]) for h in response.context["halls"]
    ]
    assert halls == [(6, 0, -6, 6), (0, 1, 6, 1)]
    assert "6.0 0.0 -6.0 30.0" in text_of(web, f"/runs/{run.pk}/report/")


def test_the_report_gives_supply_pins_and_orders_by_their_labels(web, run_of):
    raw = site()
    raw["scenario"]["builds"][0]["supply"] = 5
    raw["scenario"] |= {
        "profile_supply": [{"server_profile": "hgx", "servers": 7}],
        "pins": [{"hall": "East", "row": "A", "number": 4, "build": "b", "servers": 1}],
        "orders": [{"name": "big", "build": "b", "racks": 4, "servers": 1, "scope": "row"}],
    }
    run = run_of(raw)
    rewrite(run, "overview", lambda plan: plan | {"orders": [plan["orders"][0] | {"sentence": "It needs 40 kW."}]})
    text = text_of(web, f"/runs/{run.pk}/report/")
    for fact in (
        "Objective The most GPUs",
        "Build b hgx in 48U. Most servers: 1; Supply: 5",
        "Profile supply hgx Servers: 7",
        "Pin East / A / 4 1 server of build b",
        "Order big Build: b; Racks: 4",
        "It needs 40 kW.",
    ):
        assert fact in text
    assert "It needs 40 kW." in text_of(web, run.get_absolute_url())


def test_stranded_air_and_liquid_stand_apart(web, run_of):
    text = text_of(web, run_of(wet_site()).get_absolute_url())
    assert "Air cooling 34 kW Liquid cooling 90 kW" in text


def test_a_run_is_out_of_date_for_its_own_scenario_and_the_inventory_alone(web, run_of):
    run = run_of(site())

    def warnings():
        return re.findall(r"(inventory|scenario) has changed since", text_of(web, run.get_absolute_url()))

    build = {"name": "t", "server_profile": "grand-teton-h100", "rack_type": "48U"}
    editing.save_scenario(run.site, {"name": "Other", "builds": [build]})
    editing.update_site(run.site, {"description": "By the river."})
    editing.save_scenario(run.site, record_of(run.scenario) | {"name": "Renamed"}, run.scenario)
    assert Run.objects.get(pk=run.pk).site.revision != run.site_revision
    assert warnings() == []
    editing.save_scenario(run.site, record_of(run.scenario) | {"power_margin": 0.2}, run.scenario)
    assert warnings() == ["scenario"]
    assert "since this run: Power margin." in text_of(web, run.get_absolute_url())
    editing.update_records(run.site, "racks", {run.site.racks.get().pk: {"power_kw": 7}})
    assert warnings() == ["inventory", "scenario"]


def test_what_ifs_and_a_fabric_do_not_make_a_run_look_out_of_date(web, run_of):
    raw = site(positions=12)
    raw["scenario"]["overrides"] = [{"name": "More", "limit": "hall_power_kw", "hall": "East", "value": 90}]
    raw["scenario"]["fabric"] = {"kind": "roce"}
    run = run_of(raw)
    editing.update_site(run.site, {"description": "By the river."})
    assert "has changed since" not in text_of(web, run.get_absolute_url())
    editing.update_records(run.site, "halls", {run.site.halls.get().pk: {"name": "West"}})
    assert "inventory has changed since" in text_of(web, run.get_absolute_url())


def test_advice_names_its_base_and_warns_of_a_gain_inside_its_gap(web, user, work, run_of):
    run = run_of(site())
    study = work(service.start_study(user, run, "advice", time_limit=5))
    text = text_of(web, run.get_absolute_url())
    assert "against a base of 16 new GPUs with no upgrade." in text
    assert "May not be needed" not in text

    def unproven(advice):
        upgrades = [upgrade | {"within_gap": True} for upgrade in advice["upgrades"]]
        return advice | {"base": {"gpus": 24, "bound": 40}, "upgrades": upgrades}

    rewrite(study, "overview", unproven)
    for page in ("", "report/"):
        text = text_of(web, f"/runs/{run.pk}/{page}")
        assert "base of 24 new GPUs with no upgrade, which the study found. This plan has 16. Up to 40 may fit" in text
        assert "May not be needed" in text


def test_the_live_card_has_a_ceiling_only_where_gpus_are_sought(web, run_of):
    run = run_of(site())
    for gap, shown in ((0.5, True), (None, False)):
        Run.objects.filter(pk=run.pk).update(state="running", gpus=16, bound=32, gap=gap)
        assert ("Proven ceiling" in text_of(web, f"/runs/{run.pk}/progress/")) is shown


def test_cabinets_to_replace_show_on_the_page_and_the_report(web, run_of):
    raw = site(positions=1)
    raw["positions"].append({"hall": "East", "row": "A", "first": 2, "cabinet": "C2", "cabinet_u": 6})
    raw["scenario"]["replace_cabinets"] = True
    run = run_of(raw)
    for page in ("", "report/"):
        assert "East / A / 2: take out cabinet C2. The cabinet has 6U" in text_of(web, f"/runs/{run.pk}/{page}")
