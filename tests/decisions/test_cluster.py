"""Deciding on plans with a fabric and storage."""

import pytest

from planner.decisions.approvals import service
from planner.decisions.whatif.service import try_upgrade
from planner.runs import parts
from planner.runs import service as runs
from planner.runs.models import Run
from tests.decisions.editor import Editor
from tests.decisions.test_approvals import accept
from tests.optimizer.cluster import sites


def place_of(rack):
    return {name: rack[name] for name in ("hall", "row", "number")}


@pytest.mark.parametrize("kind", ["roce", "infiniband"])
def test_edit_pin_compare_approve_and_withdraw(web, user, planned, work, kind):
    editor = Editor(web, planned(sites.everything(fabric={"kind": kind}, storage={"capacity_tb": 100})))
    racks = parts.plan_of(editor.run)["racks"]
    network = next(rack for rack in racks if rack.get("support", "").startswith("fabric"))
    assert "Refused" in editor("remove", place_of(network))
    assert "cannot be pinned" in editor("pin", place_of(network))
    editor("remove", place_of(next(rack for rack in racks if "build" in rack)))
    editor("pin_hall", {"hall": "H1"})
    version = editor.save()
    plan = parts.plan_of(version)
    assert (version.gpus, "fabric" in plan, "storage" in plan) == (editor.run.gpus - 16, True, True)
    assert web.get(f"/api/v1/runs/{version.pk}/cluster.zip").status_code == 200
    assert web.get("/compare/", {"run": [editor.run.pk, version.pk]}).context["total"] == 1

    Editor(web, version).post("optimize", time_limit=5)
    again = work(Run.objects.first())
    pinned = [rack for rack in plan["racks"] if rack.get("pinned")]
    assert again.gpus == editor.run.gpus
    assert [rack for rack in parts.plan_of(again)["racks"] if rack.get("pinned")] == pinned != []

    approval, site = accept(user, version), version.site
    assert set(site.racks.values_list("role", flat=True)) >= {"gpu", network["support"], "storage-units"}
    assert sum(site.racks.values_list("power_kw", flat=True)) == pytest.approx(plan["summary"]["new_kw"])
    service.withdraw(user, approval)
    assert not site.racks.exists()


def test_advice_can_be_tried(user, planned, work):
    run = planned(sites.everything())
    upgrade = parts.load(work(runs.start_study(user, run, "advice", time_limit=5)), "answer")["upgrades"][0]
    assert work(try_upgrade(user, run, upgrade)).gpus > run.gpus
