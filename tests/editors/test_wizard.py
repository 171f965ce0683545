import pytest

from inventory.models import Site
from inventory.sitefile.provenance import assumed_of
from optimizer.jobs import plan_site
from planner.editors.wizard.design import hall_names
from planner.sites import editing, importing
from tests.editors.browsing import form_in

URL = "/sites/new/"
SMALL = {"rows": 3, "positions_per_row": 6, "power_kw": 300, "air_kw": 400}


@pytest.fixture
def send(web):
    def post(url=URL, headers=None, **answers):
        return web.post(url, form_in(web.get(url), "topology") | answers, headers=headers)

    return post


@pytest.fixture
def look(send):
    return lambda **answers: send(headers={"HX-Target": "preview"}, **answers)


def test_the_defaults_make_a_site_and_start_its_plan(web, send):
    assert "At most 1,784 GPUs. The tightest limit is power." in web.get(URL).text
    response = send(optimize="")
    site = Site.objects.get()
    assert response.url == f"/runs/{site.runs.get().pk}/"
    assert [check["kind"] for check in web.get(f"/sites/{site.pk}/").context["health"]] == ["assumed"]


def test_what_was_generated_or_left_alone_is_assumed(send):
    send(power_kw=2000)
    site = importing.export(Site.objects.get())
    assert list(assumed_of(site["halls"][0])) == ["cooling_kw"]
    assert all(map(assumed_of, site["cooling_zones"]))
    assert [node["name"] for node in site["power_nodes"] if not assumed_of(node)] == ["Hall 1 UPS A", "Hall 1 UPS B"]


def test_fields_take_the_units_that_the_page_shows(web, send):
    web.post("/account/units/", {"system": "us"})
    assert "Load per position (lb)" in web.get(URL).text
    send(position_kg=2205, cold_aisle_m=8)
    site = importing.export(Site.objects.get())
    [hall], run = site["halls"], site["positions"][0]
    assert (run["max_kg"], hall["cold_aisle_m"], hall["rack_width_m"]) == (1000, 2.4384, 0.6)


def test_the_preview_follows_the_answers_and_stores_nothing(look):
    preview = look(halls=2, rows=2, positions_per_row=5, rows_per_pod=1, gpus_per_pod=50, row_kg=2400).context[
        "preview"
    ]
    # A full rack has 16 GPUs and weighs 510 kg. With one server it weighs 380 kg.
    ceilings = {ceiling["label"]: ceiling["gpus"] for ceiling in preview["ceilings"][:3]}
    assert ceilings == {"Pods": 4 * 48, "Row weight": 4 * 4 * 16, "Space": 20 * 16}
    assert not Site.objects.exists()


@pytest.mark.parametrize(
    "answers",
    [
        {"topology": "single"},
        {"topology": "2n", "power_margin": 10, "position_kw": 15},
        {"topology": "n+1", "server_profile": "dgx-h100", "position_kg": 600},
        {"topology": "4-make-3", "stretches_per_row": 2, "rows_per_pod": ""},
        {"server_profile": "gb200-nvl72", "power_kw": 900, "liquid_kw": 500, "liquid_rows": 2},
        {"topology": "catcher", "blocks": 3, "server_profile": "dgx-h100", "throttle_on_failure": "on"},
        {"position_air_kw": 15},
        {"position_air_kw": 12, "air_neighbours": 4, "network_racks": ""},
        {"server_profile": "catalina", "positions_per_row": 7, "power_kw": 600, "air_kw": 600},
        {"server_profile": "grand-teton-row", "positions_per_row": 18, "power_kw": 900, "air_kw": 999},
    ],
)
def test_a_plan_comes_near_the_previews_ceiling_and_never_passes_it(look, send, answers):
    ceiling = look(**SMALL | answers).context["preview"]["ceilings"][0]["gpus"]
    send(**SMALL | answers)
    plan = plan_site(importing.snapshot(Site.objects.get().scenarios.get()), time_limit=20)
    assert 0.7 * ceiling <= plan["gpus"] <= ceiling


@pytest.mark.parametrize(
    ("answers", "field", "words"),
    [
        ({"server_profile": "dgx-h100"}, "server_profile", "N+1 on three feeds"),
        ({"server_profile": "gb200-nvl72"}, "liquid_kw", "no liquid cooling"),
        ({"server_profile": "gb200-nvl72", "max_servers": 4}, "max_servers", "18 to a rack"),
        ({"server_profile": "superpod-h100", "topology": "catcher"}, "server_profile", "GPUs may slow down"),
        ({"server_profile": "gb300-nvl72", "liquid_kw": 900, "supply_c": 50}, "supply_c", "45 °C at most"),
        ({"server_profile": "gb300-nvl72", "liquid_kw": 900, "liquid_lpm": 50}, "liquid_lpm", "too little"),
        ({"server_profile": "gb300-unit", "liquid_kw": 900}, "liquid_kw", "one such lineup"),
        ({"server_profile": "gb300-unit", "liquid_kw": 2000, "air_kw": 500}, "diversity", "No such lineup"),
        ({"server_profile": "gb300-unit", "positions_per_row": 10}, "positions_per_row", "takes 11"),
        ({"server_profile": "catalina", "max_servers": 4}, "max_servers", "has 9"),
        ({"server_profile": "catalina", "position_air_kw": 20, "air_neighbours": 3}, "position_air_kw", "side by side"),
        ({"position_air_kw": 10}, "position_air_kw", "average it"),
        ({"air_neighbours": 3}, "position_air_kw", "leave both blank"),
        ({"supply_c": 30}, "liquid_kw", "capacity too"),
        ({"topology": "catcher", "blocks": 9}, "blocks", "has 8"),
        ({"position_kw": 10}, "position_kw", "would draw 12.2"),
        ({"position_kg": 300}, "position_kg", "would weigh 380"),
        ({"position_kw": 13}, "position_kw", "network rack: the position takes 13 kW"),
        ({"position_kg": 400}, "position_kg", "network rack: the position bears 400 kg"),
        ({"rows": 1, "positions_per_row": 1}, "network_racks", "no room for a network rack"),
        ({"rows": 1, "power_kw": 20}, "network_racks", "no room for a network rack"),
        ({"power_kw": 30}, "diversity", "raise the rating factor"),
        ({"power_kw": 5}, "power_kw", "too little"),
        ({"liquid_kw": 500, "liquid_rows": 9}, "liquid_rows", "only 8"),
        ({"liquid_rows": 2}, "liquid_kw", "leave both blank"),
        ({"positions_per_row": 2, "stretches_per_row": 3}, "stretches_per_row", "fewer positions"),
        ({"gpus_per_pod": 512, "rows_per_pod": ""}, "rows_per_pod", "needs pods"),
        ({"rows": 10**9}, "rows", "60"),
        ({"site": "a\x07b"}, "site", ""),
        ({"hall": "a\x07b"}, "hall", ""),
    ],
)
def test_what_could_not_be_planned_is_refused_at_the_field_to_change(send, answers, field, words):
    [(name, [error])] = send(**answers).context["form"].errors.items()
    assert (name, words in error) == (field, True)
    assert not Site.objects.exists()


@pytest.mark.parametrize(
    ("answers", "label", "racks"),
    [
        ({"server_profile": "gb200-nvl72", "topology": "catcher", "blocks": 3, "liquid_kw": 6000}, "Power", 45),
        ({"rows": 1, "liquid_kw": 1368, "liquid_lpm": 1200, "supply_c": 25}, "Liquid cooling", 11),
        ({"rows": 1, "liquid_kw": 1368, "liquid_lpm": 1200, "supply_c": 45}, "Coolant flow", 6),
    ],
)
def test_the_ceiling_and_the_plan_give_what_arithmetic_does(look, send, answers, label, racks):
    answers = {"server_profile": "gb300-nvl72", "rows": 3, "power_kw": 6000, "network_racks": ""} | answers
    lowest = look(**answers).context["preview"]["ceilings"][0]
    send(**answers)
    plan = plan_site(importing.snapshot(Site.objects.get().scenarios.get()), time_limit=20)
    assert (lowest["label"], lowest["gpus"], plan["gpus"]) == (label, 72 * racks, 72 * racks)


def test_warns_when_racks_are_too_large_for_the_generated_busways(look):
    answers = {"server_profile": "gb200-nvl72", "liquid_kw": 1000, "power_kw": 1000, "rows": 20}
    assert "raise the rating factor" in look(**answers).text
    assert "raise the rating factor" not in look(**answers, diversity=6).text


def test_adds_halls_to_a_site_and_never_overwrites(send, site):
    url = f"/sites/{site.pk}/halls/new/"
    assert "already has a hall" in send(url, hall="North").text
    assert "until you give them an air zone" in send(url, headers={"HX-Target": "preview"}).text
    editing.create_records(site, "power_nodes", [{"name": "West UPS A", "capacity_kw": 1}])
    assert send(url, hall="West").context["form"].non_field_errors()
    assert send(url, halls=2, rack_width_m=0.8).status_code == 302
    halls = [(hall["name"], hall.get("rack_width_m")) for hall in importing.export(site)["halls"]]
    assert halls == [("North", None), ("South", None), ("Hall 1", 0.8), ("Hall 2", 0.8)]


def test_hall_names_count_on():
    assert hall_names("DH09", 2) == ["DH09", "DH10"]
    assert hall_names("Hall A", 2) == ["Hall A", "Hall B"]
    assert hall_names("North", 2) == ["North", "North 2"]
