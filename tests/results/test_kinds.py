"""Every kind of limit in the optimizer's table reaches the pages, the sheets, what-ifs and approval."""

import pytest

from inventory.sitefile.guesses import RATINGS
from inventory.sitefile.overrides import LIMITS
from optimizer.site.kinds import KINDS, SHARED_KINDS
from planner.decisions.approvals import service as approvals
from planner.exports.csv_tables import table_csv
from planner.runs import parts, service, surveys
from planner.sites import importing
from tests.results import sites
from tests.results.test_pages import painted, words


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_kind_has_a_what_if_and_counts_as_a_rating(kind):
    """The scenario's own limits are simply changed."""
    assert ((kind.table, kind.field, kind.unit) in {limit[:3] for limit in LIMITS.values()}) != (
        kind.table == "scenario"
    )
    if kind.name in SHARED_KINDS and kind.table in RATINGS:
        assert RATINGS[kind.table][kind.field] == kind.name


def short_of_coolant():
    """The plant's 50 L/min carry two servers of 25. The loop below it gives no flow of its own."""
    site = sites.site() | {"format": 2, "racks": [], "devices": []}
    site["halls"][1]["power_kw"] = 0.1
    site["cooling_zones"][0] |= {"capacity_lpm": 50, "supply_c": 30}
    site["server_profiles"][0] |= {"liquid_share": 0.5, "coolant_curve": [[20, 20], [40, 30]]}
    return site


def test_coolant_flow_shows_everywhere_and_outlasts_approval(web, user, work):
    scenario = importing.apply(short_of_coolant()).scenario
    run = work(service.start_plan(user, scenario, time_limit=10))
    url = run.get_absolute_url()
    assert run.gpus == 16
    assert "Coolant flow" in web.get(url + "limits/").context["kinds"].values()
    tree = words(web.get(url + "cooling/"))
    assert "Coolant flow: 50 of 50 L/min" in tree and "The fullest is Plant, at 100.0%" in tree
    panel = words(web.get(url + "position/", {"hall": "North", "row": "A", "number": 4}))
    assert "Coolant flow of Plant 50 of 50 L/min" in panel
    assert "Liquid cooling left 0.0 kW Set by the coolant flow of zone Plant" in panel
    layer = painted(web.get(url, {"hall": "North", "layer": "empty"}))
    assert any(paint.legend.endswith("Coolant flow") for paint in layer.values())
    sheet = table_csv(parts.document_of(run), parts.plan_of(run), "other-limits").decode()
    assert "The coolant flow of zone Plant,L/min,0.0,50.0,50.0" in sheet

    approvals.approve(user, run, acknowledged=approvals.check(run).digest)
    scenario.site.refresh_from_db()
    assert [limit["load"] for limit in surveys.load(scenario.site, "limits") if limit["kind"] == "coolant"] == [50]


def test_of_equally_full_members_a_tree_names_the_first_in_the_site_s_order(web):
    site = sites.site() | {"racks": [], "devices": []}
    site["power_nodes"] += [{"name": f"Spare {number}", "capacity_kw": 10} for number in range(40)]
    page = web.get(f"/sites/{importing.apply(site).scenario.site_id}/power/", {"hall": ""})
    assert "The fullest is Grid" in words(page)
