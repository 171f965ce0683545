import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from optimizer.site.amounts import as_float
from planner.results.answers import against_first_fit, stranded
from planner.results.floor_plan import draw
from planner.results.layers import LAYERS, scale
from planner.results.studies import titled
from planner.results.subjects import Subject
from planner.runs import service
from planner.runs.slices import hall_slices
from planner.sites import editing, importing
from planner.ui.charts import cap_curve
from tests.optimizer.cluster import sites as cluster_sites
from tests.results import sites
from tests.runs import samples

PAGES = ("", "power/", "cooling/", "drill/", "drill/?power=UPS+A", "drill/?cooling=Plant")


def words(response):
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def painted(response):
    return {f"{cell.row}{cell.number}": cell.contents for cell in response.context["floor"]["cells"]}


def test_each_layer_paints_its_own_figure(web, site_url):
    layer = {key: painted(web.get(site_url, {"layer": key})) for key in LAYERS}
    assert [layer[key]["A1"].about for key in ("gpus", "kw", "weight")] == ["32 GPUs", "40 kW", "1,000 kg"]
    assert (layer["kw"]["A1"].style, layer["kw"]["B1"].style, layer["kw"]["A3"].style) == ("step-4", "step-0", "vacant")
    assert layer["power"]["A3"].legend == "Over a limit"
    assert layer["power"]["B2"].about == "10 kW left, set by power node Bus A if UPS B fails"
    assert (layer["air"]["B2"].label, layer["liquid"]["A3"].label) == ("50", "40")
    assert (layer["pod"]["A4"].legend, layer["pod"]["B4"].legend) == ("A: Pod 1", "In no pod")


def test_a_plan_says_why_each_position_is_empty(web, done):
    layer = painted(web.get(done.get_absolute_url(), {"hall": "North", "layer": "empty"}))
    assert layer["A1"].legend == "Has a rack"
    assert layer["A3"].legend == "A: Power node"
    assert "Bus B" in layer["A3"].about


@pytest.mark.parametrize("values", [[0, 1, 2, 3, 4, 5], [10.2, 10.3, 10.4, 10.5, 10.7, 11], [3, 9, 27, 81, 243, 999]])
def test_every_value_lies_within_its_step(values):
    steps = [scale(values, "kW")(value) for value in values]
    assert steps == sorted(steps, key=lambda step: step[0])
    for value, (_, legend) in zip(values, steps, strict=True):
        low, high = map(float, re.findall(r"[\d.]+", legend.replace(",", "")))
        assert low <= value <= high


@pytest.mark.parametrize("facing", ["north", "west"])
def test_rows_share_a_hot_aisle_between_their_backs(facing):
    document = {
        "halls": [{"name": "H"}],
        "rows": [{"hall": "H", "name": "A", "facing": facing}],
        "positions": [{"hall": "H", "row": row, "first": 1, "last": 6} for row in "AB"],
    }
    aisles = draw(hall_slices(document, {})["H"], [])["aisles"]
    (_, first), (_, second) = (aisle for aisle in aisles if aisle[0] == "hot")
    if facing == "north":
        assert first.y + first.height == pytest.approx(second.y, abs=0.11)
    else:
        assert first.x + first.width == pytest.approx(second.x, abs=0.11)
    assert first.width == second.width > 0 < first.height == second.height


def test_the_search_finds_a_new_rack_in_another_hall_by_its_workbook_name(web, done):
    response = web.get(done.get_absolute_url(), {"hall": "North", "find": "south-a-0"})
    assert response.context["hall"]["hall"] == "South"
    assert 'data-name="South-A-0' in response.text
    assert web.get(done.get_absolute_url(), {"hall": "South", "find": "HUNG"}).context["hall"]["hall"] == "North"
    assert web.get(done.get_absolute_url(), {"hall": "South", "find": "none"}).context["hall"]["hall"] == "South"


def test_the_panel_shows_devices_and_both_trees(web, site_url):
    response = web.get(f"{site_url}position/", {"hall": "North", "row": "A", "number": 2})
    front, rear = ({item["label"]: item["y"] for item in items} for _, items in response.context["elevation"]["faces"])
    assert (front, rear) == ({"gpu-1": 34 * 8}, {"gpu-1": 34 * 8, "tor-1": 0})
    text = words(response)
    assert "Draw 20.0 kW" in text
    assert re.search("Bus B 30.0 of 50.0 kW 60.0 of 50.0 if UPS A fails 120.0% UPS B .* Grid .* Air .* Plant", text)


def test_the_panel_of_a_new_rack_has_its_servers(web, done):
    cells = web.get(done.get_absolute_url(), {"hall": "South"}).context["floor"]["cells"]
    cell = next(cell for cell in cells if cell.occupant.kind == "new")
    response = web.get(f"/runs/{done.pk}/position/", {"hall": "South", "row": "A", "number": cell.number})
    assert response.text.count('<g class="server">') == cell.occupant.rack["servers"] == 2


@pytest.mark.parametrize("query", ["position/", "position/?hall=North&row=A&number=x", "power/?below=nothing"])
def test_what_is_not_there_is_not_found(web, site_url, query):
    assert web.get(site_url + query).status_code == 404


def test_the_tree_shows_normal_and_worst_failure_load(web, site_url):
    text = words(web.get(f"{site_url}power/"))
    assert "Bus B 120.0% 30.0 of 50.0 kW 60.0 of 50.0 kW if UPS A fails" in text
    assert "1 overloaded" in text
    assert "Bus A" not in words(web.get(f"{site_url}power/", {"hall": "South"}))


def test_a_drill_answers_in_a_sentence_and_follows_the_inventory(web, scenario, site_url):
    def verdict():
        return web.get(f"{site_url}drill/", {"power": "UPS A"}).context["verdict"]

    assert verdict() == (
        "If UPS A fails, 1 rack with 4 GPUs goes dark, 1 rack with 8 GPUs has too few feeds for full speed "
        "and 1 node is overloaded."
    )
    editing.delete_records(scenario.site, "racks", [scenario.site.racks.get(name="single").pk])
    assert "dark" not in verdict()
    assert "There is no power node named" in words(web.get(f"{site_url}drill/", {"power": "UPS C"}))


def test_a_site_with_an_unknown_draw_keeps_its_floor_and_says_what_to_do(web):
    document = sites.site()
    del document["device_types"][0]["power_watts"]
    url = f"/sites/{importing.apply(document).site.pk}/"
    assert painted(web.get(url, {"layer": "kw"}))["A2"].legend == "Draw unknown"
    assert web.get(url, {"layer": "power"}).context["layer"] == "contents"
    assert "Draw unknown" in words(web.get(f"{url}position/", {"hall": "North", "row": "A", "number": 2}))
    for page in PAGES[1:]:
        assert "See what is missing" in words(web.get(url + page))


def test_an_empty_site_says_what_to_add(web):
    url = f"/sites/{editing.create_site({'site': 'Blank'}).pk}/"
    for page in PAGES[1:]:
        assert "inventory" in words(web.get(url + page))


def test_a_run_without_a_plan_still_has_its_pages(web, user, work):
    run = work(service.start_plan(user, importing.apply(samples.impossible_site()).scenario, time_limit=10))
    assert "What falls short" in words(web.get(f"/runs/{run.pk}/report/"))
    for page in ("power/", "drill/?power=UPS+A"):
        assert "This run has no plan" in words(web.get(f"/runs/{run.pk}/{page}"))


def test_names_stay_text(web):
    document, name = sites.site(), '<b id="x">&'
    document["racks"][2] |= {"name": name, "row": name}
    document["positions"][1]["row"] = document["pods"][0]["name"] = name
    document["positions"][0]["pod"] = document["positions"][2]["pod"] = name
    url = f"/sites/{importing.apply(document).site.pk}/"
    asked = [("", {"layer": "pod", "find": name}), ("position/", {"hall": "North", "row": name, "number": 1})]
    for page, query in (*asked, ("drill/", {"power": "Bus A"})):
        text = web.get(url + page, query).text
        assert "&lt;b id=" in text
        assert "<b id=" not in text


def test_the_report_holds_the_plan_and_the_floors_that_change(web, done):
    response = web.get(f"/runs/{done.pk}/report/")
    text = words(response)
    assert "16 new GPUs fit, and no plan has more." in text
    assert "b 1 2 16 20.0 250" in text
    assert [floor["name"] for floor, _ in response.context["floors"]] == ["South"]
    assert "Overloaded today" in text


def test_the_first_screen_does_not_overstate():
    assert against_first_fit({"gpus": 110, "first_fit_gpus": 100}).startswith("10 GPUs more (+10.0%) than first fit")
    assert against_first_fit({"gpus": 8, "first_fit_gpus": 0}).startswith("8 GPUs more than")
    assert against_first_fit({"gpus": 8, "first_fit_gpus": None}) == ""
    halls = [
        {"hall": h, "power_kw": 5, "cooling_kw": kw, "positions": 1, "cause": ""} for h, kw in (("A", 1), ("B", None))
    ]
    left = stranded(halls)
    assert (left["at_most"], [kw for _, _, kw in left["kinds"]]) == ("up to", [10, None])


def test_the_cap_curve_starts_from_the_highest_cap_that_has_gpus():
    figures = ((700, 0, 0), (550, 40, 380), (400, 48, 384))
    points = [{"caps": {"b": w}, "share": w / 700, "gpus": g, "throughput": t, "best": w == 400} for w, g, t in figures]
    gpus, throughput = cap_curve(points)["lines"]
    assert [dot["share"] for dot in gpus["dots"]] == [0, 1, 1.2]
    assert [dot["best"] for dot in throughput["dots"]] == [False, False, True]
    assert cap_curve(points[:1]) is None


def test_queries_do_not_grow_with_racks_or_halls(web, user, work):
    def query_counts(halls):
        document = sites.site()
        for hall in map(str, range(halls)):
            document["halls"].append({"name": hall})
            document["positions"].append(document["positions"][2] | {"hall": hall, "last": 30})
            document["racks"] += [
                sites.rack(f"{hall}-{n}", "A", n, hall=hall, power_kw=0.1, weight_kg=1) for n in range(1, 25)
            ]
        outcome = importing.apply(document)
        run = work(service.start_plan(user, outcome.scenario, time_limit=2))
        pages = (*PAGES, "limits/", "?layer=power", "?find=dual", "position/?hall=North&row=A&number=1")
        urls = [f"/{owner}/{page}" for owner in (f"sites/{outcome.site.pk}", f"runs/{run.pk}") for page in pages]
        web.get(urls[0])
        counts = []
        for url in (*urls, f"/runs/{run.pk}/report/"):
            with CaptureQueriesContext(connection) as queries:
                assert web.get(url).status_code == 200
            counts.append(len(queries))
        return counts

    assert query_counts(0) == query_counts(4)


def test_an_upgrade_of_many_ratings_is_titled_by_what_it_raises():
    changes = [{"table": "power_nodes", "name": name, "label": "a rating"} for name in "AABCDE"]
    budget = {"table": "halls", "name": "H", "label": "the power budget of hall H"}
    assert titled({"changes": [*changes[:2], budget]})["title"] == "Raise A and the power budget of hall H."
    assert titled({"changes": changes})["title"] == "Raise A, B, C, D and 1 more."


def test_drills_weigh_a_fabric_as_it_was_planned(user, work, db):
    document = cluster_sites.site(pods=2, rows=4, pod_gpus=1024, hall_kw=9000, fabric={"kind": "infiniband"})
    run = work(service.start_plan(user, importing.apply(document).scenario, time_limit=20))
    detail = Subject.of_run(run).detail
    assert detail.plan["fabric"]["two_tiers"]
    weighed = {tuple(rack.place): as_float(rack.load.power) for rack in detail.site.racks.values()}
    assert weighed == {(rack["hall"], rack["row"], rack["number"]): rack["power_kw"] for rack in detail.plan["racks"]}
