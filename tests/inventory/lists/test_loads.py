"""Draws that a list lacks, and where each stated kW ends up."""

import random

import pytest

from inventory.lists.hardware import is_passive
from inventory.sitefile.provenance import assumed_of
from inventory.sitefile.resolution import resolve
from tests.inventory.lists.samples import free, imported, named, site_of

DEVICES = """Hostname,Rack,Model,Role,Height (U),Power (W)
s1,A1,R750,Server,2,
s2,A1,R750,Server,2,
s3,A1,R640,Server,1,
s4,A1,R650,Server,1,400
s5,A1,R650,Server,1,
g1,A2,NVIDIA DGX H100,GPU,8,
p1,A2,LC cassette,Patching,1,
"""


def draws(answers=None):
    devices = site_of(DEVICES, answers)["devices"]
    return [(device["power_watts"], "power_watts" in assumed_of(device)) for device in devices]


def test_an_unknown_draw_is_guessed_and_marked():
    assert draws() == [(1000, True), (1000, True), (500, True), (400, False), (400, True), (10200, True), (0, True)]
    assert imported(DEVICES)[2]["total"].items() >= {"stated_kw": 0.4, "guessed_kw": 13.1}.items()


def test_a_type_s_answer_beats_a_role_s_and_a_stated_figure_beats_both():
    answered = draws({"role_watts:Server": "300", "watts:R750": "0.7 kW"})[:5]
    assert answered == [(700, False), (700, False), (300, False), (400, False), (400, True)]


def test_each_question_says_what_is_at_stake():
    stakes = {question.key: question.stake_kw for question in imported(DEVICES)[0].questions}
    assert (stakes["watts:NVIDIA DGX H100"], stakes["role_watts:Server"], stakes["watts:R750"]) == (10.2, 2.5, 2)


@pytest.mark.parametrize(
    ("kind", "role", "passive"),
    [
        ("Panduit patch panel 24", "", True),
        ("APC AP8941", "PDU", True),
        ("Busplug 60A", "", True),
        ("R640", "Patch server", False),
        ("R640", "Stats", False),
        ("PDU gateway", "", False),
        ("Blackjack 9", "", False),
    ],
)
def test_what_is_passive(kind, role, passive):
    assert is_passive({"device_type": kind, "role": role}) is passive


@pytest.mark.parametrize(
    ("model", "height", "gpus"), [("GB200 NVL72", "", 72), ("GB200 NVL72", 48, 72), ("GB200 NVL72 tray", "", 4)]
)
def test_a_rack_scale_system_is_a_whole_rack_unless_it_is_a_tray(model, height, gpus):
    (rack,) = resolve(site_of(f"Hostname,Rack,Model,Height (U)\nn1,A1,{model},{height}\n"))["racks"]
    assert (rack["gpus"], rack["power_kw"]) == (gpus, pytest.approx(gpus * 132 / 72, rel=0.05))


def test_a_rack_of_unknown_load_is_neither_zero_nor_free():
    text = "Rack,Role,Power (kW)\nA1,Compute,8\nA2,Compute,\nA3,Network,\nA4,Compute,4\n"
    site = site_of(text)
    assert [rack["power_kw"] for rack in site["racks"]] == [8, 6, 6, 4]
    assert (free(site), "power_kw" in assumed_of(named(site, "racks")["A2"])) == ([], True)
    site = site_of(text, {"rack_kw": "9", "rack_kw:Network": "2"})
    assert [(rack["power_kw"], "assumed" in rack) for rack in site["racks"][1:3]] == [(9, False), (2, False)]


def random_list(chance):
    """A list, with the kW that it states."""
    of_devices = chance.random() < 0.5
    lines, stated = ["Hostname,Model,Site,Room,Rack,Qty,Power (W)" if of_devices else "Site,Room,Rack,Power (kW)"], 0
    racks = [
        (site, room, name)
        for site in ("North", "South")
        for room in ("Hall 1", "Hall 2", "Office", "Roof")
        for name in ("A01", "A02", "A07", "B-3", "Rack 12", "MDF")
    ]
    for number, (site, room, rack) in enumerate([racks[0], *chance.sample(racks[1:], chance.randint(1, 25))]):
        for each in range(chance.randint(1, 4) if of_devices else 1):
            figure, count = chance.choice(["", 0, chance.randint(1, 900), chance.randint(1, 900)]), chance.randint(1, 3)
            if of_devices:
                kind, home = (
                    chance.choice(["R750", "PDU", "Patch panel"]),
                    "" if number and chance.random() < 0.1 else rack,
                )
                lines.append(f"h{number}x{each},{kind},{site},{room},{home},{count},{figure}")
            else:
                lines.append(f"{site},{room},{rack},{figure}")
            stated += (figure or 0) * (count / 1000 if of_devices else 1)
    return "\n".join(lines) + "\n", stated


@pytest.mark.parametrize("seed", range(30))
def test_stated_load_is_either_imported_or_listed(seed):
    chance = random.Random(seed)
    text, stated = random_list(chance)
    answers = {"site_name": "North", "added_positions": str(chance.randint(0, 2))}
    _, site, account = imported(text, answers)
    total = account["total"]
    assert total["stated_kw"] + sum(each["kw"] or 0 for each in account["left_out"]) == pytest.approx(stated)
    planned = sum(rack["power_kw"] for rack in resolve(site).get("racks", ()))
    assert planned == pytest.approx(total["stated_kw"] + total["guessed_kw"])
    assert account["rows_read"] == text.count("\n") - 1 == account["rows_imported"] + account["rows_left_out"]
