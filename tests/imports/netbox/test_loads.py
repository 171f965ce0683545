"""No load goes missing, and none is made up."""

from random import Random

import pytest

from inventory.files.asking import DRAWS
from inventory.lists.loads import loads_by_hall
from inventory.sitefile.provenance import assumed_of
from tests.imports.netbox import samples
from tests.imports.netbox.samples import FEEDS, UNCOUNTED_RACKS, devices, kind, ports, site_of


def read(answers=None, **changed):
    return samples.read(answers, **{"racks": UNCOUNTED_RACKS} | changed)


def kw(reading):
    return sum(rack["power_kw"] for rack in site_of(reading).get("racks", ()))


def listed_kw(reading):
    return sum(entry.kw or 0 for entry in reading.left_out)


@pytest.mark.parametrize(("draws", "load", "is_sure"), [((5000, 5000), 5, True), ((2000, 7000), 7, False)])
def test_a_device_keeps_its_draw_where_another_site_has_one_of_its_name(draws, load, is_sure):
    both = devices("gpu1,A01,Server,S1") + "gpu1,Closet,Server,S1,Active,Bergen,,Acme,,2\n"
    reading = read({"netbox_site": "Oslo"}, devices=both, ports=ports(*(f"gpu1,,{watts}" for watts in draws)))
    assert (kw(reading), listed_kw(reading)) == (load, sum(draws) / 1000 - load)
    assert (not assumed_of(site_of(reading)["devices"][0]), not reading.warnings) == (is_sure, is_sure)


@pytest.mark.parametrize(("name", "port"), [("web1", "web1 (TAG-7)"), ("web1", "WEB1"), ("", "Acme S1 (1)")])
def test_a_port_finds_its_device_as_netbox_writes_it(name, port):
    assert kw(read(devices=devices(f"{name},A01,Server,S1"), ports=ports(f"{port},,3000"))) == 3


@pytest.mark.parametrize(
    ("role", "outlets"), [("Access switch", 1), ("Access switch", 8), ("ATS-fed switch", 0), ("Stats", 0), ("", 1)]
)
def test_an_outlet_or_a_word_in_its_role_does_not_zero_a_stated_draw(role, outlets):
    both = devices(f"sw,A01,{role},E48", "web,A01,Server,S1")
    reading = read(devices=both, types=kind("E48", 1, outlets), ports=ports("sw,1900,1500", "web,,2000"))
    assert kw(reading) == 3.5


@pytest.mark.parametrize(("answers", "load"), [({}, 30), ({"inlet:Acme P9": "its rating"}, 0.5)])
def test_a_rack_draws_what_its_pdus_inlets_state(answers, load):
    inside = devices("a,A01,Power,P9", "b,A01,Power,P9", "web,A01,Server,X")
    reading = read(answers, devices=inside, types=kind("P9", 0, 24), ports=ports("a,,15000", "b,,15000"))
    assert (kw(reading), listed_kw(reading)) == (load, 30 * bool(answers))


def test_what_the_inlets_state_beats_a_higher_guess_only_if_all_state_it():
    inside, types = devices("a,A01,PDU,P9", "b,A01,PDU,P9", "web,A01,Server,Big"), kind("Big", 10)
    assert kw(read(devices=inside, types=types, ports=ports("a,,1000", "b,,1000"))) == 2
    assert kw(read(devices=inside, types=types, ports=ports("a,,1000"))) == 5


def test_a_draw_that_a_pdu_has_from_its_type_is_its_rating():
    reading = read(devices=devices("a,A01,PDU,P1", "web,A01,Server,S1"), ports=ports("a,,22000"))
    assert (kw(reading), listed_kw(reading)) == (0.8, 22)
    assert site_of(reading)["positions"][0]["max_kw"] == 22


def test_load_that_passes_through_a_ups_and_a_pdu_counts_once():
    inside = devices("web,A01,Server,S1", "ups,A01,UPS,U1", "pdu,A01,PDU,P9")
    reading = read(devices=inside, types=kind("U1", 4, 2), ports=ports("web,,6000", "ups,10000,6000", "pdu,,6000"))
    assert (kw(reading), listed_kw(reading), reading.left_out[0].hall) == (6, 12, "Hall 1")


def test_the_racks_column_power_stands_in_for_the_ports():
    racks = "Name,Site,Location,Status,Height,Tenant,Power\n"
    racks += "A01,Oslo,Hall 1,Active,42U,,10.0%\nA02,Oslo,Hall 1,Active,42U,,0%\n"
    assert kw(read(racks=racks)) == pytest.approx(0.1 * 2 * 415 * 60 * 3**0.5 * 0.8 / 1000, abs=0.001)


@pytest.mark.parametrize(
    ("model", "height_u", "count", "trays"),
    [
        ("GB200 NVL72", 48, 1, 18),
        ("DGX GB200 NVL72 rack", None, 1, 18),
        ("GB200 NVL72", 1, 1, 1),
        ("GB200 NVL72", None, 3, 3),
        ("GB200 NVL72 compute tray", None, 1, 1),
    ],
)
def test_tells_a_whole_nvl72_from_a_tray(model, height_u, count, trays):
    inside = devices(*(f"d{n},A01,Compute,{model}" for n in range(count)))
    rack = site_of(read(devices=inside, types=height_u and kind(model, height_u)))["racks"][0]
    assert (rack["power_kw"], rack["gpus"]) == (pytest.approx(7.334 * trays), 4 * trays)


def test_a_type_s_stated_draw_beats_the_catalogue_with_a_warning_if_it_is_far_lower():
    types = kind("DGX A100", 6, more="power-ports:\n- {name: P, allocated_draw: 2142}\n")
    reading = read(devices=devices("d,A01,Server,DGX A100"), types=types)
    assert kw(reading) == 2.142
    assert "2142 W, not 6500 W" in reading.warnings[0]


@pytest.mark.parametrize(
    ("role", "model", "load"),
    [
        ("Busplug", "Tap box 32A", 0),
        ("Fiber Plant", "LC cassette", 0),
        ("Other", "Wall jack", 0),
        ("Patch server", "X", 0.5),
        ("Other", "Disk shelf", 0.5),
    ],
)
def test_passive_plant_draws_nothing(role, model, load):
    assert kw(read(devices=devices(f"x,A01,{role},{model}", "web,A01,Server,S1"))) == 0.8 + load


def test_asks_whether_devices_that_are_off_count():
    changed = {"devices": devices("a,A01,Server,S1", "b,A01,Server,S1,Offline"), "ports": ports("a,,4000", "b,,3000")}
    counted, dropped = read(**changed), read({"count_status:offline": "no"}, **changed)
    (question,) = (each for each in counted.questions if each.key == "count_status:offline")
    assert (kw(counted), question.default, question.stake_kw) == (7, "yes", 3)
    assert "3 kW of devices with the status offline" in counted.warnings[0]
    assert (kw(dropped), listed_kw(dropped), dropped.warnings) == (4, 3, [])


def test_guesses_are_marked_and_answered_by_role_or_type_largest_first():
    inside = devices("a,A01,Switch,N1", "b,A01,Server,X4", "c,A01,Server,X2", "d,A01,Server,X2")
    changed = {"devices": inside, "types": kind("X4", 4) + kind("X2", 2), "ports": ports("d,,100")}
    reading = read(**changed)
    stakes = [(each.key, each.stake_kw) for each in reading.questions if each.topic == DRAWS]
    assert stakes[:4] == [("watts_per_u", 3.5), ("role_watts:Server", 3), ("watts:Acme X4", 2), ("watts:Acme X2", 1)]
    load = loads_by_hall(reading.document)["Hall 1"]
    assert (load.stated_kw, load.guessed_kw) == (0.1, 3.5)
    load = loads_by_hall(read({"role_watts:Server": "700", "watts:Acme X4": "3 kW"}, **changed).document)["Hall 1"]
    assert (load.stated_kw, load.guessed_kw) == (pytest.approx(3.8), 0.5)


def test_each_device_has_the_supplies_of_its_own_modules():
    modules = "ID,Device,Module Bay,Manufacturer,Module Type\n1,a,1,Acme,PS8\n2,a,2,Acme,PS8\n3,b,1,Acme,PS24\n"
    supplies = "".join(
        f"---\nmanufacturer: Acme\nmodel: PS{n}\npower-ports:\n- {{name: P, maximum_draw: {n}00}}\n" for n in (8, 24)
    )
    inside = devices("a,A01,Server,X", "b,A01,Server,X")
    assert kw(read(devices=inside, modules=modules, module_types=supplies)) == 3.2
    assert kw(read(devices=inside, ports=ports("a,800,", "b,2400,"))) == 3.2


def test_a_custom_column_that_looks_like_power_is_a_question():
    racks = UNCOUNTED_RACKS.replace("Facility ID", "Rack kW").replace("Active,,", "Active,9,", 1)
    unanswered = read(racks=racks)
    assert (kw(unanswered), "'Rack kW' in racks.csv may hold a load" in unanswered.warnings[0]) == (0.8, True)
    assert kw(read({"column:racks:Rack kW": "load_kw"}, racks=racks)) == 9
    assert site_of(read({"column:racks:Rack kW": "limit_kw"}, racks=racks))["positions"][0]["max_kw"] == 9
    assert kw(read(racks=racks.replace("Rack kW", "Actual load (kW)"))) == 9


@pytest.mark.parametrize("seed", range(60))
def test_each_stated_kw_and_each_row_is_imported_or_listed(seed):
    random, rows, draws = Random(seed), [], []
    places = [("Oslo", "Hall 1", "A01"), ("Oslo", "Hall 1", "A02"), ("Oslo", "Hall 2", "A01"), ("Oslo", "Roof", "M1")]
    places += [("Oslo", "Hall 1", ""), ("Bergen", "", "Closet")]
    roles = ["Server", "Server", "PDU", "UPS", "ATS", "ATS-fed switch", "Patch panel", ""]
    for number in range(random.randint(1, 25)):
        site, location, rack = random.choice(places)
        status, role = random.choice(["Active", "Active", "Offline", "Planned", "Lent"]), random.choice(roles)
        watts = random.choice([0, random.randint(1, 9000)])
        twins = [(site, location, rack), *[("Bergen", "", "Closet")] * (site == "Oslo" and random.random() < 0.3)]
        for site, location, rack in twins:
            model = random.choice(["X", "O1", "O24"])
            rows.append(f"d{number},{rack},{role},{model},{status},{site},{location},Acme,,{len(rows) + 1}\n")
            draws += [(f"d{number}", watts)] * bool(watts)
    draws += [("gone", 700)] * random.randint(0, 1)
    answers = {"netbox_site": "Oslo", "count_status:offline": random.choice(["yes", "no"])}
    answers["inlet:Acme O24"] = random.choice(["", "its rating", "its own draw", "the load behind it"])
    reading = read(
        answers,
        devices=devices() + "".join(rows),
        ports=ports(*(f"{name},,{watts}" for name, watts in draws)),
        types=kind("O1", 1, 1) + kind("O24", 1, 24),
        feeds=FEEDS.replace("A01", "A02") if seed % 2 else None,
    )
    site = site_of(reading)
    imported = sum(load.stated_kw for load in loads_by_hall(reading.document).values())
    assert imported + listed_kw(reading) == pytest.approx(sum(watts for _, watts in draws) / 1000)
    names = [device["name"].split()[0] for device in site.get("devices", ())]
    its_ports = sum(name in dict(draws) for name in names)
    kept = len(names) + its_ports + 2 + 2 + 4 * (seed % 2)  # With the two types, the two racks and the feeds.
    assert reading.rows_read - sum(entry.rows for entry in reading.left_out) == kept
