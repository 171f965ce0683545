"""Readings, retirements, holds, wide racks and the fabric, each with what a planner does next."""

import json
import subprocess
from datetime import date

import pytest

from inventory.files.model import SourceFile
from inventory.sitefile.validation import validate
from planner.decisions.approvals import service as approvals
from planner.decisions.portfolio import refreshing
from planner.decisions.requests import asking, holds
from planner.decisions.whatif.service import try_upgrade
from planner.imports.readings import service as readings
from planner.planning.room import USUAL_KIND
from planner.runs import parts, service, surveys
from planner.sites import editing, importing
from planner.sites.readings import store
from tests.imports.meters import long_csv, metered_site
from tests.optimizer.cluster import sites as cluster_sites
from tests.runs import samples
from tests.server import HALLPLAN

MEASURED = {"existing_load": "measured", "measured_factor": 1.25}
FAR_OFF = date(2999, 1, 1)


@pytest.fixture
def metered(db, user):
    """Of 60 kW, its racks count 15 together, 25 by their own peaks and 30 as they state."""
    scenario = importing.apply(metered_site(**MEASURED)).scenario
    readings.start(user, scenario.site, [SourceFile("meters.csv", long_csv().encode())], applying=True)
    scenario.site.refresh_from_db()
    return scenario


def approve(user, run):
    return approvals.approve(user, run, acknowledged=approvals.check(run).digest)


def ask_for(user, work, site, kw):
    site.refresh_from_db()
    return work(asking.ask(user, site, {"rack": {"name": "x", "power_kw": kw}, "count": 1, "scope": "hall"}))


def test_a_request_counts_coincident_demand_as_a_plan_does(user, work, metered):
    fits, too_much = (ask_for(user, work, metered.site, kw) for kw in (45, 46))
    assert [bool(parts.load(run, "answer")["options"]) for run in (fits, too_much)] == [True, False]
    held = holds.hold(user, fits, 1, purpose="Atlas", until=FAR_OFF)
    holds.approve(user, held, acknowledged=holds.digest_of(held))
    assert metered.site.racks.get(status="planned").power_kw == 45


def test_readings_follow_a_renamed_rack_and_go_with_a_deleted_one(metered, planned):
    site = metered.site
    first, second = site.racks.order_by("name")
    editing.update_records(site, "racks", {first.pk: {"name": "Renamed"}})
    assert planned(metered).gpus == 32
    editing.delete_records(site, "racks", [second.pk])
    assert list(store.demands(site)) == ["Renamed"]


def test_a_hold_outlives_its_request_and_a_rename_and_goes_with_its_site(user, work, metered, web):
    site = metered.site
    held = holds.hold(user, request := ask_for(user, work, site, 5), 1, purpose="Atlas", until=FAR_OFF)
    with pytest.raises(approvals.Refused, match="already held"):
        holds.hold(user, request, 1, purpose="Atlas", until=FAR_OFF)
    request.delete()
    editing.update_records(site, "halls", {hall.pk: {"name": f"New {hall.name}"} for hall in site.halls.all()})
    assert "New " in web.get(held.get_absolute_url()).text
    refreshing.rooms_of([site], USUAL_KIND)
    editing.delete_site(site)
    assert web.get("/").status_code == 200
    assert not (type(held).objects.exists() or store.demands(held.site_id))


def test_data_health_lists_a_rack_that_draws_more_than_it_states(metered):
    site = metered.site
    editing.update_records(site, "racks", {site.racks.get(name="R1").pk: {"power_kw": 8}})
    site.refresh_from_db()
    assert [finding["title"] for finding in surveys.load(site, "health/above-stated")] == ["R1"]


def test_advised_retirement_gives_its_gain_and_cannot_be_approved(user, work, planned):
    """Without its 9 kW rack, the paper site takes six servers and not five."""
    base = planned(samples.site())
    [advice] = parts.load(work(service.start_study(user, base, "retire", time_limit=10)), "answer")["upgrades"]
    tried = work(try_upgrade(user, base, advice))
    assert (advice["gain"], tried.gpus, tried.is_what_if) == (8, 48, True)
    assert approvals.check(tried).faults


def test_the_command_plans_on_readings(tmp_path):
    (tmp_path / "site.json").write_text(json.dumps(metered_site(measured_factor=1.25)))
    (tmp_path / "meters.csv").write_text(long_csv())
    files = [tmp_path / "site.json", "--readings", tmp_path / "meters.csv"]
    printed = subprocess.check_output([*HALLPLAN, "plan", *files], text=True)
    assert "32 new GPUs on measured load, against 24 on stated load" in printed


def test_an_approved_wide_rack_keeps_the_positions_that_its_width_took(user, planned):
    site = samples.site(builds=[samples.build(max_servers=1)]) | {"rack_types": [{"name": "rack", "height_u": 24}]}
    site["rack_types"][0]["width_m"] = 1.2
    approve(user, run := planned(site))
    run.site.refresh_from_db()
    exported = validate(importing.export(run.site))
    assert [rack.get("width_positions") for rack in exported["racks"]] == [None, 2, 2]
    assert (exported["format"], planned(run.scenario).gpus) == (2, 0)


@pytest.mark.parametrize("kind", ["infiniband", "roce"])
def test_a_second_plans_fabric_joins_the_gpus_of_the_first(user, planned, api, kind):
    site = cluster_sites.site(hall_kw=9000, builds=[cluster_sites.TETON | {"supply": 8}], fabric={"kind": kind})
    approve(user, first := planned(site))
    first.site.refresh_from_db()
    second = planned(importing.apply(site, site=first.site, keep_absent=True).scenario)
    assert (second.gpus, parts.load(second, "answer")["fabric"]["standing"]["gpus"]) == (64, 64)
    assert b"in place" in api.get(f"/api/v1/runs/{second.pk}/tables/cables.csv").getvalue()
    assert approve(user, second).gpus == 64
