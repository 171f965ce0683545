from inventory.models import Site
from inventory.sitefile.notices import notices
from inventory.sitefile.validation import validate
from optimizer.jobs import plan_site
from planner.decisions.approvals.review import review
from planner.planning.questions import planning_document
from planner.sites import editing, importing


def add(web, target, lineup="superpod-h100"):
    return web.post("/catalogue/lineups/", {"lineup": lineup, "target": target}, follow=True)


def test_a_lineup_goes_into_a_new_scenario_or_beside_what_one_has(web, site):
    assert f'value="{site.pk}:0"' in web.get("/catalogue/").text
    add(web, f"{site.pk}:0")
    scenario = site.scenarios.get(name="SuperPOD H100 scalable unit")
    assert add(web, f"{site.pk}:{scenario.pk}", "catalina").redirect_chain[-1][0] == f"/scenarios/{scenario.pk}/"
    stored = importing.export(site, scenario)
    assert [slot["count"] for slot in stored["scenario"]["lineup_slots"]] == [4, 1, 4, 2]
    assert "catalina-air" in [frame["name"] for frame in stored["rack_types"]]


def test_a_lineup_that_cannot_be_added_changes_nothing(web, site):
    editing.create_records(site, "rack_types", [{"name": "priced", "height_u": 9, "weight_kg": 9, "price": 1}])
    server = {"name": "own", "gpus": 1, "gpu_watts": 1, "other_watts": 1, "height_u": 1, "weight_kg": 1, "price": 1}
    editing.create_records(site, "server_profiles", [server])
    build = {"name": "b", "server_profile": "own", "rack_type": "priced"}
    scenario = editing.save_scenario(site, {"name": "Costed", "budget": 9, "builds": [build]})
    before = importing.export(site, scenario)
    assert "unknown price" in add(web, f"{site.pk}:{scenario.pk}").text
    assert "no longer there" in add(web, f"{site.pk}:x").text
    assert importing.export(site, scenario) == before


def test_racks_wider_than_their_positions_take_more_or_cannot_be_approved():
    def tried(**frame):
        inventory = {
            "site": "s",
            "halls": [{"name": "H"}],
            "positions": [{"hall": "H", "row": "A", "first": 1, "last": 10}],
            "rack_types": [{"name": "big", "height_u": 48, **frame}],
        }
        scenario = {"builds": [{"name": "b", "server_profile": "dgx-a100", "rack_type": "big"}]}
        site = validate(inventory | {"scenario": scenario})
        plan = plan_site(planning_document(site), time_limit=10)
        faults = review(Site(), inventory, scenario, plan).faults
        return len(plan["racks"]), [notice.remedy for notice in notices(site)], faults

    _, [remedy], [fault] = tried(width_m=1.2, width_positions=1)
    assert tried(width_m=1.2) == (5, [remedy], [])
    assert "width_positions to 2" in remedy
    assert remedy in fault
    assert tried(width_m=1.2, width_positions=2) == (5, [], [])
    assert "width_positions to 3" in tried(width_m=1.5, width_positions=2)[2][0]
    assert tried(width_m=0.61)[2] == []
