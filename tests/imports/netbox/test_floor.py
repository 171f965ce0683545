"""Where a plan may put new racks, and what limits them there."""

import pytest

from inventory.sitefile.provenance import assumed_of
from optimizer.jobs import plan_site
from tests.imports.netbox.samples import FEEDS, RACKS, UNCOUNTED_RACKS, devices, kind, named, ports, read, site_of

ROOMS = "Name,Site,Location,Status,Height,Tenant,Devices\n" + "".join(
    f"{rack},Oslo,{room},Active,42U,,1\n" for rack, room in (("A01", "Hall 1"), ("A02", "Roof"), ("D1", "Reception"))
)
SOURCES = "Name,Site,Location,Type,Status,Cooling Capacity (kW),Cooling Feeds\nCDU,Oslo,,Chiller,Active,150.00,2\n"
LOOPS = "Name,Cooling Source,Rack,Status,Cooling Capacity (kW)\nL1,CDU,A01,Active,\nL2,CDU,A02,Active,140.00\n"


def gpus(reading):
    return plan_site(site_of(reading), time_limit=10)["gpus"]


def test_floor_is_added_only_where_the_user_asks_and_never_on_the_roof():
    alone = {"racks": ROOMS, "devices": None, "feeds": None}
    reading = read(**alone)
    assert [run["hall"] for run in site_of(reading)["positions"]] == ["Hall 1"]
    longer = site_of(read({"row_length:Hall 1": "3"}, **alone))
    assert [(run["hall"], run["first"]) for run in longer["positions"]] == [("Hall 1", n) for n in (1, 2, 3)]


def test_a_room_that_is_no_data_hall_still_loads_the_panels_that_it_shares():
    site = site_of(read({"added_positions": "1"}, racks=ROOMS, devices=None))
    assert [rack["hall"] for rack in site["racks"]] == ["Hall 1", "Roof"]
    assert [run["hall"] for run in site["positions"]] == ["Hall 1", "Roof", "Hall 1"]


@pytest.mark.parametrize(("height", "rating", "placed"), [("12U", "", 0), ("16U", "", 8), ("42U", "100 kg", 0)])
def test_a_cabinet_s_height_and_load_rating_hold(height, rating, placed):
    racks = RACKS.replace("Facility ID", "Max Weight").replace("Available,", f"Available,{rating}")
    assert gpus(read(racks=racks.replace("42U,0", f"{height},0"))) == placed


def test_a_cabinet_with_only_pdus_or_patching_is_offered_less_their_units():
    inside = devices("a,A01,PDU,P1", "b,A02,Patch panel,PP")
    changed = {"racks": UNCOUNTED_RACKS, "devices": inside, "types": kind("P1", 0, 24) + kind("PP", 2)}
    reading = read(**changed)
    assert [(run["cabinet"], run["cabinet_u"]) for run in site_of(reading)["positions"]] == [("A01", 42), ("A02", 40)]
    assert gpus(reading) == 32
    for answers, is_guess in (({}, True), ({"fitted_racks": "yes"}, False)):
        other = read(answers, **changed)
        assert ("cabinet" in assumed_of(site_of(other)["positions"][0])) is is_guess
        assert any("taken to be free" in warning for warning in other.warnings) is is_guess
    assert len(site_of(read({"fitted_racks": "no"}, **changed))["racks"]) == 2
    assert len(site_of(read(ports=ports("a,,4000"), **changed))["racks"]) == 1


@pytest.mark.parametrize(
    ("ratings", "answers", "limit"),
    [
        ((11000, 11000), {}, 11),
        ((22000, 11000), {}, 11),
        ((22000, 22000, 2300), {}, 22),
        ((11000,) * 4, {}, 22),
        ((11000, 11000), {"pdu_kw:Acme P9": "8.6"}, 8.6),
        ((50000, 50000), {}, 32.777),
    ],
)
def test_a_pdu_that_is_weaker_than_its_feed_sets_the_limit(ratings, answers, limit):
    inside = devices(*(f"p{n},A02,PDU,P9" for n in range(len(ratings))))
    inlets = ports(*(f"p{n},{watts}," for n, watts in enumerate(ratings)))
    site = site_of(read(answers, racks=UNCOUNTED_RACKS, devices=inside, ports=inlets))
    assert site["positions"][1]["max_kw"] == named(site, "power_nodes")["PB / 2"]["capacity_kw"] == limit


def test_a_pdu_s_plug_limits_it_where_it_has_no_rating():
    types = kind("P9", 0, 24, "power-ports:\n- {name: In, type: nema-l6-30p}\n")
    feeds = FEEDS.replace("415,60,Three-phase", "208,60,Single phase")
    site = site_of(read(racks=UNCOUNTED_RACKS, devices=devices("p,A02,PDU,P9"), types=types, feeds=feeds))
    assert site["positions"][1]["max_kw"] == pytest.approx(208 * 30 * 0.8 * 0.95 / 1000, abs=0.001)
    assert "plug" in assumed_of(named(site, "power_nodes")["PA / 2"])["capacity_kw"]


def test_cooling_sources_and_feeds_become_zones():
    site = site_of(read(sources=SOURCES, loops=LOOPS))
    zones = named(site, "cooling_zones")
    assert [(run["liquid_zone"], run["air_zone"]) for run in site["positions"]] == [
        ("CDU", "Hall 1 air"),
        ("CDU / L2", "Hall 1 air"),
    ]
    assert (zones["CDU"]["capacity_kw"], zones["CDU / L2"]["capacity_kw"], zones["CDU / L2"]["parent"]) == (
        150,
        140,
        "CDU",
    )
    air = site_of(read(sources=SOURCES.replace("Chiller", "CRAH"), loops=LOOPS))["positions"][1]
    assert (air["air_zone"], "liquid_zone" in air) == ("CDU / L2", False)
    assert "cooling_zones" not in site_of(read(sources=SOURCES.replace("Active", "Failed"), loops=LOOPS))


def test_a_cabinet_s_own_cooling_holds():
    def cabinet(cells):
        racks = RACKS.replace("Facility ID,Tenant", "Cooling Capability,Cooling Capacity (kW)")
        racks = racks.replace("Available,,", f"Available,{cells}")
        return site_of(read({"liquid_kw:Hall 1": "100"}, racks=racks))["positions"][1]

    assert (cabinet("Hybrid,15.00")["max_kw"], cabinet("Hybrid,")["liquid_zone"]) == (15, "Hall 1 liquid")
    assert "liquid_zone" not in cabinet("Air only,")
    assert cabinet("Liquid only,")["blocked"]


def test_a_rack_that_stands_for_a_wall_is_not_offered():
    site = site_of(read(racks=RACKS.replace("A02", "ER1-Wall Jacks"), feeds=None))
    assert not any("cabinet" in span for span in site["positions"])


def test_racks_in_a_language_that_is_not_read_are_left_out_with_a_warning():
    reading = read(racks="Nome,Local,Altura\nA01,Oslo,42\n")
    assert any(warning.startswith("racks.csv may hold racks") for warning in reading.warnings)
