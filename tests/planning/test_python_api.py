import json
import re
from functools import partial

import pytest

from planner import api
from tests.runs.samples import GPUS, impossible_site, site
from tests.server import ROOT


def test_load_plan_check_and_save(tmp_path):
    (tmp_path / "site.json").write_text(json.dumps(site()))
    loaded = api.load_site(tmp_path / "site.json")
    plan = api.plan_site(loaded, time_limit=10)
    assert (plan["gpus"], api.check_plan(loaded, plan)) == (GPUS, [])
    api.save_plan(loaded, plan, tmp_path / "plan.json")
    saved = json.loads((tmp_path / "plan.json").read_text())
    assert (saved["racks"], saved["status"]) == (plan["racks"], "optimal")


def test_a_plan_that_breaks_a_rule_is_not_saved(tmp_path):
    plan = api.plan_site(site())
    plan["racks"].append({"hall": "North", "row": "A", "number": 6, "build": "b", "servers": 3})
    assert "UPS" in " ".join(api.check_plan(site(), plan))
    with pytest.raises(ValueError, match="breaks a rule"):
        api.save_plan(site(), plan, tmp_path / "layout.xlsx")
    assert list(tmp_path.iterdir()) == []


def test_an_edited_plan_is_saved_with_its_own_figures(tmp_path):
    plan = api.plan_site(site())
    plan["racks"] = [{"hall": "North", "row": "A", "number": 2, "build": "b", "servers": 1}]
    api.save_plan(site(), plan, tmp_path / "plan.json")
    saved = json.loads((tmp_path / "plan.json").read_text())
    assert (saved["gpus"], saved["status"]) == (8, "feasible")


def test_whole_numbers_may_have_a_point():
    rack = {"hall": "North", "row": "A", "number": 2.0, "build": "b", "servers": 1.0}
    assert api.check_plan(site(), {"racks": [rack]}) == []
    for servers in (1.5, float("nan"), float("inf"), True):
        with pytest.raises(api.InvalidSite):
            api.check_plan(site(), {"racks": [rack | {"servers": servers}]})
    assert api.check_plan(site(), {"racks": [rack | {"servers": -1}]})


def test_studies():
    plan = api.plan_site(site())
    assert api.advise(site(), plan, time_limit=5)["upgrades"][0]["gpus"] > GPUS
    assert api.reach_target(site(), plan, 56, time_limit=5)["upgrades"][0]["gpus"] >= 56
    assert sum(point["best"] for point in api.sweep_caps(site(), time_limit=5)["points"]) == 1


@pytest.mark.parametrize("study", [api.advise, partial(api.reach_target, gpus=GPUS)])
def test_a_study_checks_the_plan_that_it_starts_from(study):
    plan = api.plan_site(site())
    smaller = site() | {"power_nodes": [{"name": name, "capacity_kw": 30} for name in ("UPS A", "UPS B")]}
    with pytest.raises(ValueError, match=r"breaks a rule.*UPS"):
        study(smaller, plan, time_limit=5)
    for no_plan in ([], plan | {"racks": [{"hall": "North"}]}):
        with pytest.raises(api.InvalidSite):
            study(site(), no_plan, time_limit=5)
    assert study(site(), {"racks": plan["racks"]}, time_limit=5)["base_gpus"] == GPUS


def test_a_target_may_start_from_a_result_with_no_plan():
    result = api.plan_site(impossible_site())
    assert result["status"] == "infeasible"
    assert api.reach_target(impossible_site(), result, 48, time_limit=5)["upgrades"][0]["gpus"] >= 48


def test_bad_input_is_refused():
    with pytest.raises(api.InvalidSite, match="power_kw"):
        api.plan_site(site() | {"halls": [{"name": "North", "power_kw": -1}]})
    with pytest.raises(ValueError, match="time_limit"):
        api.plan_site(site(), time_limit=0)
    for plan in ([], {"racks": 5}, {"racks": [{"hall": "North"}]}, {"racks": [], "format": 99}):
        with pytest.raises(api.InvalidSite):
            api.check_plan(site(), plan)


def test_the_documented_example_runs(tmp_path, monkeypatch, capsys):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site.json").write_text(json.dumps(site()))
    exec(example)
    assert capsys.readouterr().out == "optimal 32 32\n"
    assert (tmp_path / "layout.xlsx").exists()


def test_a_proof_does_not_carry_over_to_a_changed_site(tmp_path):
    larger = site() | {"racks": []}
    api.save_plan(larger, api.plan_site(site()), tmp_path / "plan.json")
    saved = json.loads((tmp_path / "plan.json").read_text())
    assert (saved["gpus"], saved["status"], saved["bound"]) == (GPUS, "feasible", None)
