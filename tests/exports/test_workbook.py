import csv
import io

import openpyxl
import pytest

from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from optimizer.jobs import advise, plan_site, reach_target, survey_site, sweep_caps
from planner.exports.contents import TABLES
from planner.exports.csv_tables import table_csv, tables_of
from planner.exports.netbox_export import netbox_zip
from planner.exports.workbook import layout_workbook
from planner.planning.planned_site import UncheckedPlan
from planner.results.compare.figures import figure_rows
from planner.ui.charts import plan_bars
from tests.exports.conftest import make_plan, make_site
from tests.runs.samples import GPUS
from tests.runs.samples import site as paper_site


def opened(document, plan):
    return openpyxl.load_workbook(io.BytesIO(layout_workbook(document, plan)))


def records(sheet):
    header, *rows = sheet.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def texts(sheet):
    return [cell.value for row in sheet.iter_rows() for cell in row if isinstance(cell.value, str)]


@pytest.fixture(scope="module")
def book(planned):
    return opened(*planned)


def test_the_summary_gives_the_answer_and_what_it_rests_on(book, planned):
    figures = dict(book["Summary"].values)
    assert (figures["New GPUs"], figures["Planned at"], figures["New power (kW)"]) == (72, "Peak draw", 101)
    assert {*planned[1]["assumptions"], *planned[1]["not_given"], *book.sheetnames[1:]} <= figures.keys()


@pytest.mark.parametrize("objective", [{}, {"objective": "target", "target_gpus": 16}])
def test_only_a_plan_for_the_most_gpus_claims_a_ceiling(objective):
    document = resolve(validate(paper_site(**objective)))
    plan = plan_site(document, time_limit=10)
    figures = dict(opened(document, plan)["Summary"].values)
    bars = {bar["label"]: bar["gpus"] for bar in plan_bars(plan)}
    assert figures.get("Proven ceiling (GPUs)") == bars.get("Proven ceiling") == (None if objective else GPUS)
    assert any("ceiling" in row["label"] for row in figure_rows([plan])) == (not objective)
    assert figures["Status"].startswith("Optimal") and ("more GPUs" in figures["Status"]) == (not objective)


def test_lists_have_real_numbers_frozen_headers_filters_and_print_set_up(book):
    sheet = book["Racks"]
    assert [(rack["Rack"], rack["Position"], rack["Power (kW)"]) for rack in records(sheet)] == [
        ("Hall 1-A-01", 1, 41),
        ("Hall 1-A-02", 2, 41),
        ("Hall 1-A-03", 3, 11),
        ("Hall 1-A-04", 4, 8),
        ("01", 5, 5),
    ]
    assert (sheet.freeze_panes, sheet.auto_filter.ref, sheet.print_title_rows) == ("B2", "A1:P6", "$1:$1")
    assert (sheet.page_setup.orientation, sheet.sheet_properties.pageSetUpPr.fitToPage) == ("landscape", True)
    assert sheet.oddHeader.left.text == "Oslo && Co"


def test_each_rack_has_its_feeds_and_zones(book):
    first, *_, moved = records(book["Feeds and cooling"])
    assert list(first.values())[6:] == ["UPS A", "UPS B", 20.5, 41, "Air", 21, "CDU", 20]
    assert moved["Liquid zone"] is None


def test_the_power_schedule_shows_the_worst_failure(book):
    node = records(book["Power schedule"])[1]
    keys = ("Power node", "Normal load (kW)", "Worst failure", "Load in failure (kW)", "Headroom in failure (kW)")
    assert [node[key] for key in keys] == ["UPS A", 53, "UPS B", 106, 14]
    assert node["Highest use"] == pytest.approx(106 / 120, abs=0.001)


def test_today_s_overload_is_marked():
    site = make_site()
    site["racks"][0]["power_kw"] = 130
    document = resolve(validate(site))
    book = opened(document, survey_site(document))
    assert records(book["Power schedule"])[1]["Note"] == "Overloaded in a failure today"
    assert records(book["Cooling schedule"])[0]["Note"] == "Overloaded today"


def test_servers_stand_at_the_bottom_and_the_overhead_at_the_top(book):
    items = [item for item in records(book["Equipment"]) if item["Rack"] == "Hall 1-A-01"]
    assert [item["Lowest U"] for item in items] == [1, 8.5, 16, 23.5, 47]
    drawn = [text for text in texts(book["Elevations"]) if text.startswith("U")]
    assert drawn[0] == "U47-48: Switches and power shelves"
    assert drawn[-1] == "U1-7.5: hgx (s01)"


def test_the_bill_of_materials_adds_up_to_the_plan(book):
    lines = records(book["Bill of materials"])
    assert [(line["Item"], line["Quantity"]) for line in lines] == [
        ("hgx", 9),
        ("48U", 3),
        ("network", 1),
        ("Power", 10),
        ("13 mm bore", 2),
        ("19 mm bore", 4),
    ]
    assert [sum(line[key] or 0 for line in lines) for key in ("GPUs", "Power in all (kW)")] == [72, 101]
    assert lines[2]["Weight each (kg)"] is None


def test_a_move_says_from_where_to_where_and_for_what(book):
    (move,) = records(book["Moves"])
    assert (move["Rack"], move["From position"], move["To position"]) == ("01", 1, 5)
    assert move["Makes way for"] == "Hall 1-A-01"


def test_the_floor_has_a_colour_and_a_word_for_each_kind_and_folds_long_rows(book):
    sheet = book["Floor Hall 1"]
    cells = sheet[6][2:9]
    assert [cell.value for cell in cells] == ["E1", "E1", "E2", "Support", "Moved", "Reserved", "Blocked"]
    assert len({cell.fill.fgColor.rgb for cell in cells}) == 5
    assert [row[2] for row in sheet.values if row[0] == "Row"] == [1, 101, 121]


@pytest.mark.parametrize("name", ["=1+1", "-2", "@A1", "{=1+1}", "<r>a & b</r>", "http://a.example/['x']" + "é" * 150])
def test_names_stay_text(name):
    document, plan = make_plan(make_site(hall=name, profile=name))
    book = opened(document, plan)
    assert records(book["Racks"])[0]["Hall"] == name
    formulas = {cell.value for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "f"}
    plain = opened(*make_plan(make_site()))
    assert formulas == {c.value for sheet in plain for row in sheet.iter_rows() for c in row if c.data_type == "f"}
    assert not any(cell.hyperlink for row in book["Racks"].iter_rows() for cell in row)
    rows = csv.reader(io.StringIO(table_csv(document, plan, "racks").decode("utf-8-sig")))
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row)


def test_halls_whose_names_clash_as_sheet_names_each_get_a_sheet():
    site = make_site()
    for name in ("hall 1", "x" * 40 + "a", "x" * 40 + "b"):
        site["halls"].append({"name": name})
        site["positions"].append({"hall": name, "row": "A", "first": 1})
    assert sum(name.startswith("Floor") for name in opened(*make_plan(site)).sheetnames) == 4


def test_each_csv_has_the_same_rows_as_its_sheet(book, planned):
    for key, entry in TABLES.items():
        data = table_csv(*planned, key)
        assert data.startswith(b"\xef\xbb\xbf")
        rows = list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))
        if entry.is_sheet and len(rows) > 1:
            assert (tuple(rows[0]), len(rows)) == (next(book[entry.title].values), book[entry.title].max_row)


def test_studies_appear_only_when_the_plan_has_them(book, planned):
    document, plan = planned
    change = {"table": "power_nodes", "hall": None, "field": "capacity_kw", "before": 120, "after": 150, "unit": "kW"}
    upgrade = {"sentence": "Raise both.", "gain": 24, "gpus": 96, "changes": [change | {"name": n} for n in "AB"]}
    point = {"caps": {"b": 500}, "share": 0.71, "gpus": 88, "bound": None, "throughput": 80.5, "relative": 1.1}
    studies = {
        "advice": {"base_gpus": 72, "upgrades": [upgrade], "sentence": "One upgrade pays."},
        "target": {"base_gpus": 72, "target_gpus": 9000, "upgrades": [], "sentence": "Out of reach."},
        "caps": {"points": [point | {"best": True}], "sentence": "Cap at 500 W."},
    }
    studied = opened(document, plan | studies)
    assert [line["GPUs gained"] for line in records(studied["Upgrade advice"])] == [24, None]
    assert "Out of reach." in texts(studied["Target"])
    assert records(studied["Power caps"])[0]["Cap of b (W)"] == 500
    assert "Power caps" not in book.sheetnames
    assert tables_of(plan | studies).keys() - tables_of(plan).keys() == studies.keys()


def test_a_solved_plan_comes_with_its_explanations(planned):
    plan = plan_site(planned[0], time_limit=10)
    book = opened(planned[0], plan)
    assert plan["next_server"][0]["sentence"] in texts(book["Next server"])
    assert sum(rack["GPUs"] for rack in records(book["Racks"])) == plan["gpus"] > 72


@pytest.mark.parametrize("export", [layout_workbook, netbox_zip, lambda *both: table_csv(*both, "racks")])
def test_a_plan_that_breaks_a_limit_is_not_exported(export):
    with pytest.raises(UncheckedPlan):
        export(*make_plan(make_site(), servers=6))


def test_a_row_is_tall_enough_for_its_sentence(planned):
    document, plan = planned
    stops = [{"hall": "Hall 1", "positions": 1, "sentence": "word " * count} for count in (5, 40)]
    heights = opened(document, plan | {"next_server": stops})["Next server"].row_dimensions
    assert heights[2].height < 20 < 45 <= heights[3].height


def test_the_optimizer_s_own_studies_fill_their_sheets():
    site = make_site()
    site["server_profiles"][0]["cap_curve"] = [[500, 0.9], [700, 1]]
    document = resolve(validate(site))
    plan = plan_site(document, time_limit=10)
    studies = {
        "advice": advise(document, plan, time_limit=10),
        "target": reach_target(document, plan, plan["gpus"] + 16, time_limit=10),
        "caps": sweep_caps(document, time_limit=10),
    }
    book = opened(document, plan | studies)
    assert records(book["Upgrade advice"])[0]["GPUs gained"] > 0
    assert records(book["Target"])[0]["New GPUs in all"] >= plan["gpus"] + 16
    assert sum(point["Best"] == "yes" for point in records(book["Power caps"])) == 1
