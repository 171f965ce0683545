"""Meter exports: their shapes, units and flaws, and the plans that they allow."""

import io
import json
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pytest

from inventory.readings.reading import read_readings
from inventory.sitefile.validation import validate
from optimizer.jobs import plan_site
from planner.planning.metered import resolve_metered
from planner.runs import parts
from planner.sites import importing
from tests.decisions.conftest import planned, work  # noqa: F401
from tests.imports.meters import KW, TIMES, long_csv, metered_site, wide_csv


def read(text, site=None, **answers):
    data = text.encode() if isinstance(text, str) else text
    return read_readings([("meters.csv", io.BytesIO(data))], site or metered_site(), answers)


def kw_of(found):
    assert not found.problems
    return {rack: (demand.watts.ravel()[: len(TIMES)] / 1000).tolist() for rack, demand in found.demands.items()}


def workbook():
    book = openpyxl.Workbook()
    for row in (["Time", "R1 (kW)", "R2 (kW)"], *zip(TIMES, KW["R1"], KW["R2"], strict=True)):
        book.active.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def feeds(share):
    return {f"{rack} feed {side} (W)": [share * kw for kw in KW[rack]] for rack in KW for side in "AB"}


SHAPES = {
    "long": long_csv(),
    "long, newest first": "\n".join([long_csv().splitlines()[0], *long_csv().splitlines()[:0:-1]]),
    "wide": wide_csv({f"{rack} (kW)": kw for rack, kw in KW.items()}),
    "a unit in two words": wide_csv({f"{rack} (K W)": kw for rack, kw in KW.items()}),
    "two feeds in watts": wide_csv(feeds(500)),
    "a total beside its feeds": wide_csv(feeds(500) | {f"{rack} total (kW)": kw for rack, kw in KW.items()}),
    "units in the cells": "sep=,\n" + wide_csv({rack: [f"{each} kW" for each in kw] for rack, kw in KW.items()}),
    "milliseconds from 1970": wide_csv(
        {f"{rack} kW": kw for rack, kw in KW.items()},
        [int((time - datetime(1970, 1, 1)).total_seconds() * 1000) for time in TIMES],
    ),
    "semicolons": wide_csv(feeds(500.0)).replace(",", ";").replace(".", ","),
    "with other quantities": wide_csv(feeds(500) | {"R1 temperature": [21] * len(TIMES)}),
    "workbook": workbook(),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_demand(shape):
    assert kw_of(read(SHAPES[shape])) == KW


def test_a_counter_gives_its_rise_and_a_reset_is_a_gap():
    totals = (5000 + np.cumsum([0, *KW["R1"][:-1]]) / 4).tolist()
    totals[50:] = [total - totals[50] for total in totals[50:]]
    found = read(wide_csv({"R1 (kWh)": totals}))
    assert kw_of(found)["R1"][:49] == KW["R1"][:49]
    assert np.isnan(kw_of(found)["R1"][49])
    assert found.demands["R1"].peak_kw == 10
    assert any("fall back" in warning for warning in found.warnings)


def test_amps_need_a_voltage_and_their_phases():
    text = wide_csv({"R1 current (A)": KW["R1"]})
    assert {problem.field for problem in read(text).problems} == {"volts", "phases"}
    assert read(text, volts="400", phases="3").demands["R1"].peak_kw == pytest.approx(10 * 0.4 * 3**0.5, abs=1e-3)


def test_short_readings_are_averaged_over_the_quarter_hour():
    times = [TIMES[0] + timedelta(minutes=5 * step) for step in range(30)]
    assert read(wide_csv({"R1 (kW)": [3, 12, 6] * 10}, times)).demands["R1"].peak_kw == 7


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (wide_csv({"R1 (kW)": KW["R1"][:9]}, [f"{time:%d/%m/%Y %H:%M}" for time in TIMES[:9]]), "date"),
        (wide_csv({"R1": KW["R1"]}), "unit"),
        (wide_csv({"R1 (W)": ["2.500", "10.125"] * 96}).replace(",", ";"), "decimal"),
    ],
    ids=["date", "unit", "decimal"],
)
def test_what_is_ambiguous_is_asked(text, key):
    found = read(text)
    assert found.problems
    assert not found.demands
    assert any(key in question.key for question in found.questions)


def test_flaws_are_reported_and_a_gap_is_never_zero():
    columns = {"R1 (kW)": ["", "null", -1, *KW["R1"][3:]], "R2 (kW)": [2, 10, *[4] * 190], "R9 (kW)": KW["R1"]}
    text = wide_csv(columns)
    found = read(text + text.splitlines()[-1] + "\n")
    assert np.isnan(kw_of(found)["R1"][:3]).all()
    assert np.isnan(kw_of(found)["R2"][3:]).all()
    for flaw in ("Unknown racks", "Gaps", "Stuck meters", "Duplicates", "Negative"):
        assert any(warning.startswith(flaw) for warning in found.warnings), flaw


def test_an_hour_that_comes_twice_counts_its_higher_readings():
    night = [datetime(2026, 10, 25) + timedelta(minutes=15 * step) for step in range(40)]
    found = read(wide_csv({"R1 (kW)": [*KW["R1"][:12], 14, 1, 1, 1, *KW["R1"][:28]]}, [*night[:12], *night[8:]]))
    assert kw_of(found)["R1"][8:12] == [14, 2, 10, 2]
    assert any("clock seems to change on 2026-10-25" in warning for warning in found.warnings)


def test_a_rack_with_one_of_its_two_feeds_is_left_out():
    columns = feeds(500)
    del columns["R2 feed B (W)"]
    found = read(wide_csv(columns))
    assert list(found.demands) == ["R1"]
    assert "only some of its feeds" in found.warnings[0]


def plan_on(text, site):
    return plan_site(resolve_metered(validate(site), read(text, site).demands), time_limit=10)


def test_racks_that_alternate_load_a_shared_limit_with_their_highest_sum():
    """Either UPS carries 60 kW. The racks state 15 kW each, peak at 10 each, and draw 12 together."""
    site = metered_site(existing_load="measured", measured_factor=1)
    site["server_profiles"][0] |= {"gpu_watts": 400, "other_watts": 800}
    site["rack_types"][0]["height_u"] = 48
    assert plan_on(long_csv(), site)["gpus"] == 8 * (48 // 4)
    site["scenario"]["measured_factor"] = 1.25
    assert plan_on(long_csv(), site)["gpus"] == 8 * (45 // 4)


def test_in_a_gap_a_rack_counts_at_its_peak():
    text = wide_csv({"R1 (kW)": KW["R1"], "R2 (kW)": ["", *KW["R2"][1:]]})
    site = metered_site(existing_load="measured", measured_factor=1.25)
    assert (plan_on(long_csv(), site)["gpus"], plan_on(text, site)["gpus"]) == (32, 24)


def test_readings_over_rest_reach_a_plan_which_keeps_what_it_used(api, planned):  # noqa: F811
    scenario = importing.apply(metered_site(existing_load="measured", measured_factor=1.25)).scenario
    path = f"/api/v1/sites/{scenario.site_id}/readings/"
    assert api.post(f"{path}?dry_run=true", long_csv(), content_type="text/csv").json()["racks"] == []
    unasked = api.post(path, wide_csv(KW), content_type="text/csv")
    assert (unasked.status_code, unasked.json()["questions"][0]["key"]) == (400, "unit")
    kept = api.post(f"{path}?answers={json.dumps({'unit': 'kW'})}", wide_csv(KW), content_type="text/csv").json()
    assert [(rack["name"], rack["peak_kw"]) for rack in kept["racks"]] == [("R1", 10), ("R2", 10)]
    assert "Under 30 days" in kept["warnings"][0]
    run = planned(scenario)
    assert api.delete(path).status_code == 204
    measured = parts.load(run, "answer")["measured"]
    assert run.gpus == 32
    assert "24" in " ".join(measured["sentences"])
    assert [limit["over"] for limit in measured["over_at_nameplate"]] == [10, 10]
    assert api.get(f"/api/v1/runs/{run.pk}/layout.xlsx").status_code == 200
    assert api.get(f"/api/v1/runs/{run.pk}/review/").json()["faults"]
