"""A rack pays for the switches that stand in it, and a comparison claims only what is proven."""

import pytest

from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.provenance import source_note
from optimizer.cluster import comparison
from optimizer.cluster.support import document_of
from planner import api
from planner.decisions.approvals.records import planned_racks
from planner.exports.materials import bill_of_materials
from planner.planning.answering import answer
from planner.planning.planned_site import Layout
from planner.planning.questions import Question
from tests.optimizer.cluster.sites import TETON, planning_document, site

FULL = TETON | {"min_servers": 2}
IB, ROCE = {"kind": "infiniband"}, {"kind": "roce"}


@pytest.mark.parametrize(
    ("fabric", "own", "figures"),
    [
        # A Minipack2 is 1,840 W, 4U and 50 kg.
        (IB, {}, (160, 4, 200)),
        (ROCE, {}, (2000, 8, 250)),
        (ROCE | {"leaf_location": "network_rack"}, {}, (160, 4, 200)),
        (ROCE, {"overhead_leaves": 2, "overhead_watts": 4000}, (2160, 4, 200)),
        (IB, {"overhead_leaves": 0}, (2000, 8, 250)),
        (IB | {"roce_leaf_switch": "arista-7808"}, {}, (0, 8, 250)),
    ],
)
def test_the_overhead_holds_only_the_leaves_that_stand_in_the_rack(fabric, own, figures):
    raw = site(fabric=fabric) | {"rack_types": [CATALOGUE["rack_types"]["orv3"] | own]}
    [frame] = planning_document(raw)["rack_types"]
    assert (frame["overhead_watts"], frame["overhead_u"], frame["weight_kg"]) == figures


def test_plan_approval_and_workbook_agree_on_a_rack_without_its_switch():
    # Ten racks of 20.56 kW and one of switches. With 22.4 kW to a rack there were nine.
    document = planning_document(site(hall_kw=227, builds=[FULL], fabric=IB))
    plan = answer(Question("plan", document, 20))
    assert plan["gpus"] == 160
    approved = [rack for rack in planned_racks(document, plan, "a plan") if rack["role"] == "gpu"]
    assert {(rack["power_kw"], rack["weight_kg"], rack["rack_type"]) for rack in approved} == {(20.56, 460, "orv3")}
    [frames] = [row for row in bill_of_materials(Layout(document, plan)).rows if row[0] == "Rack"]
    assert 0.16 in frames and 200 in frames


def as_stored_with_the_switch(document):
    fabric = dict(document["scenario"]["fabric"])
    frames = fabric.pop("bare")["rack_types"]
    return document | {"rack_types": frames, "scenario": document["scenario"] | {"fabric": fabric}}


def test_a_stored_run_keeps_its_racks_but_is_compared_fairly():
    document = as_stored_with_the_switch(planning_document(site(hall_kw=227, builds=[FULL], fabric=IB)))
    assert document_of(document, {"fabric": {"two_tiers": True}})["rack_types"][0]["overhead_watts"] == 2000
    plan = answer(Question("plan", document, 20))
    study = answer(Question("fabrics", document, 20, plan))
    assert (plan["gpus"], study["fabrics"][0]["gpus"], study["holds_more"]) == (144, 160, "infiniband")
    assert "minipack2" in study["notes"][0]


@pytest.mark.parametrize(
    ("more", "fewer", "said"),
    [
        ((160, 200), (144, 152), "A leaves room for 160 GPUs, and B for 144."),
        ((160, 160), (160, 160), "Both fabrics leave room for 160 GPUs."),
        ((160, 160), (144, 160), "Neither fabric is proven to hold more."),
        ((160, 176), (160, 160), "but A may hold up to 176."),
        ((160, 160), (0, None), "but B has no proven ceiling."),
    ],
)
def test_a_winner_lies_above_the_others_ceiling(more, fewer, said):
    sides = [{"name": n, "status": "feasible", "gpus": g, "bound": b} for n, (g, b) in (("A", more), ("B", fewer))]
    assert said in comparison._verdict(*sides, seeks_gpus=True)
    assert "does not say which holds more" in comparison._verdict(*sides, seeks_gpus=False)


def test_the_q3400_is_planned_at_its_peak_and_a_lower_copy_is_named():
    raw = site(rows=1, positions=8, fabric=IB | {"infiniband_switch": "q3400", "nic_gbps": 800})
    plan = api.plan_site(raw, time_limit=20)
    assert any("3 × q3400, 21 kW" in line for line in plan["assumptions"])
    assert not any("catalogue now gives" in note for note in plan["notes"])
    copy = CATALOGUE["switch_models"]["q3400"] | {"power_watts": 4000}
    raw["switch_models"] = [copy | {"sources": [source_note("power_watts", 4000, "estimate")]}]
    assert any("catalogue now gives 4,696 W" in note for note in api.plan_site(raw, time_limit=20)["notes"])
