from inventory.models import Rack
from planner.runs import execution, parts, service, watching
from planner.runs.models import Run
from planner.sites import editing, importing
from tests.runs.samples import GPUS, slow_site


def executed(run):
    execution.execute(run.pk)
    run.refresh_from_db()
    return run


def test_a_run_plans_the_site_as_it_was_when_queued(queued):
    editing.update_records(queued.site, "racks", {Rack.objects.get().pk: {"power_kw": 59}})
    run = executed(queued)
    assert (run.state, run.status, run.gpus, run.bound) == ("done", "optimal", GPUS, GPUS)


def test_a_second_delivery_changes_nothing(done):
    before = Run.objects.values().get()
    execution.execute(done.pk)
    assert Run.objects.values().get() == before


def test_a_cancelled_run_never_starts(user, queued):
    service.cancel(user, queued)
    assert (executed(queued).state, queued.attempts) == ("cancelled", 0)


def test_a_crash_of_the_solver_fails_the_run_with_a_reason(queued, caplog):
    [broken] = parts.packed({"input": {"halls": 5}}, site_id=queued.site_id)
    queued.parts.update(data=broken.data)
    assert executed(queued).state == "failed"
    assert "crashed" in queued.error
    assert f"Run {queued.pk}, solver: Traceback" in caplog.text


def test_a_solver_over_its_memory_fails_the_run_with_a_reason(queued, settings):
    settings.SOLVER_MEMORY_MB = 30
    assert "more than the 30 MB of memory" in executed(queued).error


def test_a_solver_that_overruns_is_ended(user, monkeypatch):
    run = service.start_plan(user, importing.apply(slow_site()).scenario, time_limit=100)
    monkeypatch.setattr(watching, "GRACE_SECONDS", -200)
    assert "overran" in executed(run).error


def test_a_second_run_starts_from_the_first(user, done):
    assert execution.question_of(done).plan == parts.load(done, "answer")
    other = editing.save_scenario(done.site, {"name": "Other", "builds": parts.document_of(done)["scenario"]["builds"]})
    assert execution.question_of(service.start_plan(user, done.scenario, time_limit=5)).plan["gpus"] == GPUS
    assert execution.question_of(service.start_plan(user, other, time_limit=5)).plan is None


def test_a_plan_outlives_its_scenario_but_not_its_site(done):
    editing.delete_scenario(done.scenario)
    assert parts.plan_of(Run.objects.get())["gpus"] == GPUS
    editing.delete_site(done.site)
    assert not Run.objects.exists()
