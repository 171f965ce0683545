import csv
import io
import shutil
import subprocess

import openpyxl
import pytest

from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.provenance import source_note
from inventory.sitefile.validation import validate
from planner import api as hallplan
from planner.planning.planned_site import Layout
from planner.planning.questions import planning_document
from planner.results.compare.staleness import changes_since
from planner.results.roadmap import accounts_of
from planner.runs import parts
from planner.sites import editing
from tests.optimizer.cluster import sites as cluster_sites
from tests.roadmaps.sites import STARTS, one_day, roadmap

RATES = {"tariff_per_kwh": 0.1, "pue": 1.25, "utilisation": 0.8, "maintenance_per_server": 50}
RATES |= {"co2_kg_per_kwh": 0.5, "discount_rate": 0.1, "life_years": 4}


def accounts_for(site):
    return Layout(planning_document(validate(site)), hallplan.plan_site(site, time_limit=10)).accounts


def with_cluster(**more):
    cluster = {"fabric": {"kind": "infiniband"}, "storage": {}} | more
    builds = [cluster_sites.TETON | {"supply": 40}]
    return cluster_sites.site(hall_kw=9000, builds=builds, **cluster) | {"format": 2}


def test_the_costs_of_the_paper_roadmap():
    accounts = accounts_for(roadmap() | RATES)
    # 20, 40 and 60 kW times 0.8, 1.25 and 1,752 hours; 2, 4 and 6 servers for a fifth of a year.
    flows = [(flow.capex, flow.mwh, flow.energy, flow.maintenance) for flow in accounts.flows]
    expected = [(2200, 35.04, 3504, 20), (2200, 70.08, 7008, 40), (2700, 105.12, 10512, 60)]
    assert flows == [pytest.approx(each) for each in expected]
    present = sum(c / 1.1 ** (n / 5) + (e + m) / 1.1 ** (n / 5 + 0.1) for n, (c, _, e, m) in enumerate(expected))
    assert accounts.totals == pytest.approx(
        {"capex": 7100, "energy": 21024, "maintenance": 120, "running": 21144, "total": 28244}
        | {"mwh": 210.24, "co2_tonnes": 105.12, "present_value": present, "per_gpu": 7100 / 48}
        | {"per_gpu_hour": (7100 / 4 + 5 * 10572) / 48 / 8760, "per_useful_hour": None}
    )
    assert (accounts.lacks, accounts.caveats) == ("", [])
    assert [(order.by, order.line.title, order.quantity) for order in accounts.orders[:2]] == [
        ("2998-05-28", "feed", 1),
        ("2998-09-11", "S", 2),
    ]


def test_an_unknown_price_is_never_zero_and_dollars_are_not_offered_in_euros():
    site = one_day() | {"currency": "EUR"}
    del site["rack_types"][0]["price"]
    accounts = accounts_for(site)
    assert (accounts.totals["capex"], accounts.totals["running"], len(accounts.flows)) == (2000, None, 5)
    assert accounts.lacks == "The totals are too low: they lack a price for R, the tariff and the maintenance."
    del site["server_profiles"][0]["price"]
    totals = accounts_for(site).totals
    assert {name for name, figure in totals.items() if figure is not None} == {"mwh"}


def test_a_pue_below_one_is_refused():
    with pytest.raises(InvalidSite, match="Give 1 or more"):
        validate(one_day() | {"pue": 0.9})


def test_the_cluster_is_priced_part_by_part_and_gives_a_useful_hour():
    site = with_cluster() | {"item_prices": [{"item_kind": "switch", "name": "qm9700", "price": 30_000}]}
    plan = hallplan.plan_site(site, time_limit=10)
    accounts = Layout(planning_document(validate(site)), plan).accounts

    def count(kind):
        return sum(line.quantity for line in accounts.lines if line.thing.kind == kind)

    fabric, totals = plan["fabric"], accounts.totals
    assert [count(kind) for kind in ("switch", "optic", "cable", "storage")] == [
        *(sum(fabric["switches"].values()), fabric["optics"], fabric["cables"], plan["storage"]["units"])
    ]
    assert next(line.cost for line in accounts.lines if line.thing.kind == "switch") == 30_000 * count("switch")
    assert totals["per_useful_hour"] == pytest.approx(totals["per_gpu_hour"] / plan["failures"]["goodput"])
    assert "lack a price" in accounts.lacks


def test_a_budget_counts_the_fabric_for_each_gpu_and_refuses_one_without_a_price():
    def priced(**cluster):
        site = validate(with_cluster(**cluster))
        site |= {"server_profiles": [site["server_profiles"][0] | {"price": 1000}]}
        site |= {"rack_types": [site["rack_types"][0] | {"price": 0}]}
        return site | {"scenario": site["scenario"] | {"budget": 20_000}}

    with pytest.raises(InvalidSite, match="its fabric has no price"):
        planning_document(validate(priced()))
    accounts = accounts_for(priced(fabric={"kind": "roce", "price_per_gpu": 100}, storage={"price_per_gpu": 25}))
    assert (accounts.last.servers, accounts.totals["capex"], accounts.lacks) == (10, 20_000, "")


def test_prices_that_are_typed_count_at_once_and_leave_the_plan_current(web, api, planned):
    run = planned(one_day())
    url = f"/runs/{run.pk}/costs/"
    form = web.get(url).context["form"]
    sent = {field.name: "" if field.value() is None else field.value() for field in form}
    assert "Give 1 or more" in web.post(url, sent | {"pue": "0.5"}).text
    assert web.post(url, sent | {"price-0": "$1.5k", "weeks-1": "3", "tariff_per_kwh": "0.125"}).status_code == 302
    assert web.post(url, sent | {"price-0": "7"}).status_code == 409
    run.site.refresh_from_db()
    accounts = accounts_of(run, parts.load(run, "overview"))
    assert (accounts.totals["capex"], accounts.rate("tariff_per_kwh")) == (3200, 0.125)
    assert (accounts.lines[1].lead_weeks.value, run.site.server_profiles.get().price) == (3, 1500)
    assert changes_since(run) == (False, [])
    table = api.get(f"/api/v1/runs/{run.pk}/tables/costs.csv").getvalue().decode("utf-8-sig")
    assert float(list(csv.reader(io.StringIO(table)))[1][1]) == 3200


def test_a_price_that_a_budget_was_checked_against_stays_and_makes_the_plan_stale(planned):
    run = planned(roadmap())
    run.site.server_profiles.update(price=1)
    run.site.revision += 1
    assert accounts_of(run, parts.load(run, "overview")).totals["capex"] == 7100
    assert changes_since(run).inventory


@pytest.mark.parametrize(("kind", "table", "name"), [("server", "server_profiles", "S"), ("rack", "rack_types", "R")])
def test_a_rename_loses_neither_an_old_plans_price_nor_the_next_plans_lead_time(planned, kind, table, name):
    site = one_day() | {"item_prices": [{"item_kind": kind, "name": name, "lead_weeks": 40}]}
    site[table][0]["sources"] = [source_note("price", site[table][0]["price"], "estimate: a guess")]
    first = planned(site)
    editing.update_records(first.site, table, {getattr(first.site, table).get().pk: {"name": "New"}})
    old, new = (accounts_of(run, parts.load(run, "overview")) for run in (first, planned(first.scenario)))
    assert (old.totals["capex"], new.totals["capex"]) == (2200, 2200)
    assert {line.title: line.price.origin for line in old.lines}[name] == "estimate"
    assert {line.title: line.lead_weeks.value for line in new.lines}["New"] == 40


def test_a_switchs_price_follows_its_rename(planned):
    site = planned(with_cluster()).site
    model = site.switch_models.first()
    editing.create_records(site, "item_prices", [{"item_kind": "switch", "name": model.name, "price": 7}])
    editing.update_records(site, "switch_models", {model.pk: {"name": "New"}})
    run = planned(site.scenarios.get())
    assert {line.title: line.price.value for line in accounts_of(run, parts.load(run, "overview")).lines}["New"] == 7


def test_a_rename_keeps_what_the_price_list_already_has_under_the_new_name(planned):
    listed = [{"item_kind": "server", "name": name, "lead_weeks": weeks} for name, weeks in (("S", 40), ("New", 3))]
    site = planned(one_day() | {"item_prices": listed}).site
    editing.update_records(site, "server_profiles", {site.server_profiles.get().pk: {"name": "New"}})
    assert site.item_prices.get(name="New").lead_weeks == 3


@pytest.mark.parametrize(("site", "offered"), [(one_day(), False), (one_day(on=STARTS[0]), True), (roadmap(), True)])
def test_order_dates_are_offered_for_any_plan_with_a_day(web, planned, site, offered):
    assert ("order-dates.csv" in web.get(f"/runs/{planned(site).pk}/").text) == offered


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_works_the_formulas_out_to_the_same_figures(tmp_path):
    """Also after a price and two rates are changed in the workbook."""
    unpriced = one_day() | {"currency": "EUR"}
    del unpriced["server_profiles"][0]["price"], unpriced["rack_types"][0]["price"]
    dearer = roadmap(
        periods=[{k: v for k, v in each.items() if k != "budget"} for each in roadmap()["scenario"]["periods"]]
    )
    dearer["server_profiles"][0]["price"] = 1234
    sites = {"roadmap": roadmap() | RATES, "cluster": with_cluster(), "unpriced": unpriced}
    sites["dearer"] = dearer | RATES | {"pue": 1.5, "discount_rate": 0.02}
    for name, site in sites.items():
        hallplan.save_plan(site, hallplan.plan_site(site, time_limit=10), tmp_path / f"{name}.xlsx")
        book = openpyxl.load_workbook(tmp_path / f"{'roadmap' if name == 'dearer' else name}.xlsx")
        if name == "dearer":
            book["Capital costs"]["C2"], book["Cost rates"]["B3"], book["Cost rates"]["B7"] = 1234, 1.5, 0.02
        book.save(tmp_path / f"{name}-bare.xlsx")  # Without the stored values, so that they must be worked out.
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved"]
    subprocess.run(
        [*command, *(f"{n}-bare.xlsx" for n in sites)], cwd=tmp_path, check=True, capture_output=True, timeout=300
    )

    def figures(path):
        book = openpyxl.load_workbook(path, data_only=True)
        return [
            cell or None
            for name in ("Costs", "Capital costs", "Cash flow")
            for row in book[name].values
            for cell in row
        ]

    for name in sites:
        assert figures(tmp_path / "saved" / f"{name}-bare.xlsx") == pytest.approx(
            figures(tmp_path / f"{name}.xlsx"), abs=1e-5
        )
    assert openpyxl.load_workbook(tmp_path / "saved" / "roadmap-bare.xlsx", data_only=True)["Costs"][
        "B4"
    ].value == pytest.approx(28244)


def test_the_work_of_each_period_is_listed_in_order(api, planned):
    site = roadmap()
    site["racks"] = [{"name": "old", "hall": "H", "row": "A", "number": 10, "power_kw": 0.0, "retire_on": "2999-02-01"}]
    table = api.get(f"/api/v1/runs/{planned(site).pk}/tables/work.csv").getvalue().decode("utf-8-sig")
    tasks = [f"{row[0]} {row[2]}" for row in csv.reader(io.StringIO(table))][1:]
    assert tasks == [
        *["P1 Install"] * 2,
        "P2 Take out",
        "P2 Confirm",
        *["P2 Install"] * 2,
        "P3 Upgrade",
        *["P3 Install"] * 2,
    ]
