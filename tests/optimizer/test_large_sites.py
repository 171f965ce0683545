"""Real sizes. Nothing here depends on how fast the machine is: runs end on a gap, or when told to."""

import json
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from inventory.generator.synthetic import synthetic_site
from inventory.sitefile.resolution import resolve
from optimizer.checking.check import find_faults
from optimizer.jobs import plan_site, review_plan
from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import Ledger
from optimizer.search import clock, diving
from optimizer.site.reading import read_plan, read_problem
from optimizer.solving import solve
from planner import api


def generated(size, kind, **scenario):
    site = resolve(synthetic_site(size, kind, seed=1))
    return site | {"scenario": site["scenario"] | scenario}


def planned_to(gap, kind):
    site, seen = generated("building", kind, stop_gap=gap), []
    plan = plan_site(site, time_limit=240, on_progress=seen.append)
    assert (plan["status"], plan["ended"]) == ("feasible", "gap")
    assert plan["first_fit_gpus"] <= plan["gpus"] < plan["bound"] <= plan["gpus"] / (1 - gap)
    assert review_plan(site, plan)["faults"] == []
    assert [each.gpus for each in seen] == sorted(each.gpus for each in seen)
    return plan


@pytest.mark.parametrize("kind", ["plain", "mixed"])
def test_a_building_is_planned_to_the_gap_that_the_scenario_asks_for(kind):
    assert planned_to(0.05, kind)["gap"] <= 0.05


def test_the_dive_does_not_chase_a_move_through_all_its_destinations(monkeypatch):
    solves = []

    class Counted(diving.Relaxation):
        def solve(self, clock, *above):
            solves.append(clock)
            assert len(solves) < 500
            return super().solve(clock, *above)

    monkeypatch.setattr(diving, "Relaxation", Counted)
    plan = planned_to(0.03, "moves")
    assert solves and plan["moves"]


def test_a_stopped_run_keeps_its_best_plan_and_the_next_starts_from_it():
    site, seen = generated("building", "plain"), []
    first = plan_site(
        site,
        time_limit=240,
        on_progress=seen.append,
        should_stop=lambda: seen[-1].gpus > 1.01 * min(each.gpus or 10**9 for each in seen),
    )
    assert first["ended"] == "stopped"
    assert first["gpus"] > first["first_fit_gpus"]
    assert plan_site(site, time_limit=0, previous=first)["gpus"] >= first["gpus"]


def test_no_time_at_all_still_gives_a_valid_plan_and_claims_nothing():
    site = generated("hall", "mixed")
    plan = plan_site(site, time_limit=0)
    assert (plan["status"], plan["bound"], plan["ended"]) == ("feasible", None, "time")
    assert plan["gpus"] == plan["first_fit_gpus"] > 0
    assert review_plan(site, plan)["faults"] == []


def judged(shared, site_path, tmp_path, **scenario):
    site = json.loads(site_path.read_text())
    plan = plan_site(site | {"scenario": site["scenario"] | scenario}, time_limit=240)
    (tmp_path / "plan.json").write_text(json.dumps(plan))
    subprocess.run([sys.executable, shared / "check_plan.py", site_path, tmp_path / "plan.json"], check=True)
    return plan


@pytest.mark.shared
def test_the_small_samples_are_exact(shared, tmp_path):
    for name, answer in json.loads((shared / "sites/small-answers.json").read_text()).items():
        plan = judged(shared, shared / f"sites/small/{name}.json", tmp_path)
        assert (name, plan["status"], plan["gpus"]) == (name, "optimal", answer["gpus"])


@pytest.mark.shared
def test_the_small_samples_of_format_2_are_exact(shared, tmp_path):
    for name, answer in json.loads((shared / "format-2/small-answers.json").read_text()).items():
        path, figure = shared / f"format-2/small/{name}.json", "gpu_days" if "gpu_days" in answer else "gpus"
        plan = api.plan_site(api.load_site(path))
        assert (name, plan["status"], plan[figure]) == (name, "optimal", answer[figure])
        (tmp_path / "plan.json").write_text(json.dumps(plan))
        subprocess.run([sys.executable, shared / "check_plan.py", path, tmp_path / "plan.json"], check=True)


@pytest.mark.shared
@pytest.mark.parametrize("name", ["hall-480", "hall-480-mixed", "hall-480-moves", "building-2880-mixed"])
def test_the_second_opinion_passes_the_larger_samples(shared, tmp_path, name):
    assert judged(shared, shared / f"sites/{name}.json", tmp_path, stop_gap=0.06)["gap"] <= 0.06


def test_moves_that_do_not_all_fit_are_kept_as_far_as_they_do():
    site = generated("hall", "moves", stop_gap=0.01)
    moves = plan_site(site, time_limit=240)["moves"]
    site["scenario"]["max_moves"] = len(moves) - 1
    ledger = Ledger(problem := read_problem(site))
    kept = first_fit(ledger, read_plan({"racks": [], "moves": moves})).plan()
    assert 0 < len(kept.moves) < len(moves)
    assert not find_faults(problem, kept)


def test_a_slow_first_fit_leaves_the_search_its_time(monkeypatch):
    """What is kept back for tidying grows with what first fit took, which a busy machine draws out."""
    now, real = [0.0], solve.first_fit

    def slow(*arguments):
        now[0] += 300
        return real(*arguments)

    monkeypatch.setattr(solve, "first_fit", slow)
    for module in (solve, clock):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + now[0]))
    site = generated("hall", "plain")
    site["scenario"]["stop_gap"] = 0.025
    plan = plan_site(site, time_limit=1000)
    assert plan["gap"] <= 0.025 and plan["gpus"] > plan["first_fit_gpus"]
