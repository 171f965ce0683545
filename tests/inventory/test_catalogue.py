import pytest

from inventory.sitefile.catalogue import CATALOGUE, display_name, suggested_build
from inventory.sitefile.lineups import LINEUPS, add_lineup
from inventory.sitefile.notices import notices
from inventory.sitefile.prices import PRICES, default_price
from inventory.sitefile.provenance import sources_of
from inventory.sitefile.validation import validate
from optimizer.jobs import plan_site
from planner.planning.questions import planning_document

PROFILES = CATALOGUE["server_profiles"]


def site_with(profile, **tables):
    return validate({"site": "s", "scenario": {"builds": [suggested_build(profile)]}, **tables})


def test_every_entry_is_valid_and_every_figure_has_a_source():
    tables = {table: list(entries.values()) for table, entries in CATALOGUE.items()}
    assert validate({"site": "s", **tables}) == {"format": 2, "site": "s", **tables}
    for record in (record for records in tables.values() for record in records):
        figures = {name for name, value in record.items() if not isinstance(value, str) and name != "sources"}
        assert figures <= set(sources_of(record)), record["name"]


def test_grand_teton_power_and_weight_are_marked_as_estimates():
    sources = sources_of(PROFILES["grand-teton-h100"])
    assert all(sources[field].startswith("estimate") for field in ("other_watts", "weight_kg", "height_u"))


@pytest.mark.parametrize(
    ("name", "servers", "kw"),
    [
        ("dgx-h100", 1, 10.2),
        ("dgx-h200", 1, 10.2),
        ("dgx-a100", 1, 6.5),
        ("dgx-b200", 1, 14.3),
        ("dgx-b300", 1, 14.5),
        ("gb200-nvl72", 18, 132),
        ("gb300-nvl72", 18, 135),
    ],
)
def test_peaks_add_up_to_the_published_figures(name, servers, kw):
    (profile,) = site_with(name)["server_profiles"]
    watts = profile["gpus"] * profile["gpu_watts"] + profile["other_watts"]
    assert servers * watts / 1000 == pytest.approx(kw, abs=0.02)


def test_a_site_gets_its_own_copy_and_its_own_definition_wins():
    copied = site_with("grand-teton-h100")
    copied["server_profiles"][0]["cap_curve"].clear()
    assert site_with("grand-teton-h100")["server_profiles"][0]["cap_curve"]
    own = [{"name": "orv3", "height_u": 20}]
    assert site_with("grand-teton-h100", rack_types=own)["rack_types"] == own


def test_an_edited_figure_loses_its_source():
    edited = site_with("dgx-h100", server_profiles=[PROFILES["dgx-h100"] | {"weight_kg": 99}])["server_profiles"][0]
    assert set(sources_of(PROFILES["dgx-h100"])) - set(sources_of(edited)) == {"weight_kg"}
    assert not any(note.startswith("weight_kg") for note in edited["sources"])


def in_a_row(scenario, positions, supply_c=None, **tables):
    loop = {"name": "CDU", "capacity_kw": 1368} | ({"capacity_lpm": 1200, "supply_c": supply_c} if supply_c else {})
    span = {"hall": "H", "row": "A", "first": 1, "last": positions, "air_zone": "air", "liquid_zone": "CDU"}
    floor = {
        "halls": [{"name": "H"}],
        "positions": [span],
        "cooling_zones": [{"name": "air", "capacity_kw": 999}, loop],
    }
    return validate({"site": "s", "scenario": scenario, **floor, **tables})


def planned(site):
    return plan_site(planning_document(site), time_limit=10)


def one_build(profile, **fields):
    frame = suggested_build(profile)["rack_type"]
    return {"builds": [{"name": "b", "server_profile": profile, "rack_type": frame, **fields}]}


@pytest.mark.parametrize(
    ("scenario", "servers"),
    [
        (one_build("gb200-nvl72"), [18] * 11),
        (one_build("gb200-nvl72", min_servers=1, supply=16), [16]),
        (one_build("gb200-nvl72", max_servers=9, supply=20), [9, 9]),
        (one_build("gb200-nvl72", gpu_cap_watts=960), [18] * 12),
        (one_build("dgx-h100"), [4] * 12),
        (one_build("dgx-h100", max_servers=5), [5] * 12),
        (one_build("dgx-h100", min_servers=5), [5] * 12),
    ],
)
def test_servers_are_racked_as_the_catalogue_says_unless_the_build_says_otherwise(scenario, servers):
    site = in_a_row(scenario, 12)
    assert [rack["servers"] for rack in planned(site)["racks"]] == servers
    assert site["format"] == 1
    assert validate(site) == site


def test_a_pinned_count_stays_allowed():
    pin = {"hall": "H", "row": "A", "number": 1, "build": "b", "servers": 6}
    assert planned(in_a_row(one_build("dgx-h100") | {"pins": [pin]}, 1))["gpus"] == 48


def test_a_copy_of_an_earlier_catalogue_keeps_its_rules_and_a_new_copy_racks_later_builds():
    [copied] = site_with("dgx-h100")["server_profiles"]
    earlier = copied | {"sources": copied["sources"][:-1]}
    gpus = [planned(in_a_row(one_build("dgx-h100"), 1, server_profiles=[each]))["gpus"] for each in (earlier, copied)]
    assert gpus == [48, 32]


@pytest.mark.parametrize(("supply_c", "racks"), [(25, 11), (45, 6), (46, 0)])
def test_a_site_with_a_supply_temperature_gets_the_coolant_curve(supply_c, racks):
    assert len(planned(in_a_row(one_build("gb300-nvl72"), 12, supply_c))["racks"]) == racks


@pytest.mark.parametrize(
    ("key", "gpus", "positions"),
    list(zip(LINEUPS, (256, 576, 576, 72, 256), (9, 10, 11, 6, 17), strict=True)),
)
def test_a_lineup_stands_whole_in_as_many_positions_as_it_says(key, gpus, positions):
    assert (LINEUPS[key].gpus, LINEUPS[key].positions) == (gpus, positions)
    plan = planned(in_a_row(add_lineup({}, key), positions))
    assert (plan["gpus"], plan["summary"]["new_kw"]) == (gpus, pytest.approx(LINEUPS[key].power_kw))
    assert planned(in_a_row(add_lineup({}, key), positions - 1))["gpus"] == 0


def test_adding_a_lineup_twice_changes_nothing_that_was_there():
    once = add_lineup(one_build("dgx-h100"), "superpod-h100")
    twice = add_lineup(once, "superpod-h100")
    assert all(twice[table][: len(records)] == records for table, records in once.items())
    assert len({slot["lineup"] for slot in in_a_row(twice, 9)["scenario"]["lineup_slots"]}) == 2


def test_every_entry_has_a_display_name_and_other_names_stay():
    assert all(display_name(name) != name for entries in CATALOGUE.values() for name in entries)
    assert display_name("my-server") == "my-server"


def test_default_prices_are_estimates_and_only_for_sites_in_dollars():
    for table, prices in PRICES.items():
        assert prices.keys() <= CATALOGUE[table].keys()
        assert all(price.source.startswith("estimate") for price in prices.values())
    assert default_price("server_profiles", "dgx-h100", "USD").amount == 216_000
    assert default_price("server_profiles", "dgx-h100", "EUR") is None


def test_a_copy_without_its_curve_is_told_of_it_once_the_site_has_a_supply_temperature():
    stored = in_a_row(one_build("gb300-nvl72"), 1)
    [notice] = notices(in_a_row(stored["scenario"], 1, 30, server_profiles=stored["server_profiles"]))
    assert (notices(stored), notice.field) == ([], "coolant_curve")
