"""What the workbook and the command line claim."""

from io import BytesIO

import openpyxl
import pytest

from inventory.sitefile.validation import validate
from planner.cli.summary import summary
from planner.exports import plan_files
from planner.planning import answering, questions
from tests.results.outputs.sites import guessed_site, moving_site, site, site_with_cabinets, wet_site


def solved(raw):
    document = questions.planning_document(validate(raw))
    return document, answering.answer(questions.Question("plan", document, 10))


def sheets(document, plan):
    book = openpyxl.load_workbook(BytesIO(plan_files.workbook(document, plan)))
    return {sheet.title: list(sheet.values) for sheet in book}


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def printed(plan):
    return "\n".join(summary({}, plan))


def test_both_say_what_the_plan_rests_on():
    document, plan = solved(guessed_site())
    book, text = sheets(document, plan), printed(plan)
    figures, lines = dict(book["Summary"]), [row[0] for row in book["Summary"]]
    assert figures["Status"] == "Optimal: no plan has more GPUs, if what is assumed is true"
    assert [figures[f"Assumed {what}"] for what in ("load (kW)", "ratings", "positions")] == [6, 1, 4]
    assert "proven bound 16, gap 0%, if what is assumed is true" in text
    for sentence in (plan["rests_on"]["summary"], *plan["rests_on"]["sentences"]):
        assert lines.count(sentence) == text.count(sentence) == 1
        assert lines.index(sentence) < lines.index("The plan")
    assert ("Rack old", "Power", 6, "kW", "typical of its role") in book["Assumed figures"]
    notes = {rack["Position"]: rack["Note"] for rack in records(book["Racks"])}
    assert (notes[1], notes[max(notes)]) == ("6 kW of its power is assumed", "This position is not known to exist")


def test_a_cabinet_that_is_filled_is_not_ordered_and_one_that_is_replaced_is():
    document, plan = solved(site_with_cabinets())
    book = sheets(document, plan)
    racks = [(rack["Rack"], rack["Note"]) for rack in records(book["Racks"])[1:]]
    assert racks == [
        ("C2", "Fills cabinet C2, which is already there"),
        ("East-A-03", "Replaces cabinet C3"),
        ("East-A-04", None),
    ]
    assert [row[:5] for row in book["Cabinets to replace"][1:]] == [("C3", "East", "A", 3, "East-A-03")]
    materials = records(book["Bill of materials"])
    ordered = {"Server": 3, "Rack": 2, "Existing cabinet": 1, "Connection": 6}
    assert {line["Category"]: line["Quantity"] for line in materials} == ordered
    assert sum(line["Power in all (kW)"] or 0 for line in materials) == 31.5
    tops = [item["Highest U"] for item in records(book["Equipment"]) if not item["Device name"]]
    assert tops == [42, 48, 48]
    assert "East / A / 3: take out cabinet C3." in printed(plan)


def test_air_and_liquid_are_stranded_apart():
    document, plan = solved(wet_site())
    [hall] = records(sheets(document, plan)["Stranded capacity"])
    assert (hall["Stranded air cooling (kW)"], hall["Stranded liquid cooling (kW)"]) == (34, 90)
    assert "34.0 kW of air cooling, 90.0 kW of liquid cooling" in printed(plan)


def test_the_halls_sheet_gives_the_load_before_and_after_a_move():
    east, _ = records(sheets(*solved(moving_site()))["Halls"])
    assert (east["Existing power before the moves (kW)"], east["Existing power (kW)"]) == (6, 0)


def test_advice_and_orders_give_their_grounds():
    document, plan = solved(site())
    upgrade = {"sentence": "Raise it.", "gain": 8, "gpus": 24, "changes": [], "within_gap": True, "pared": False}
    plan["advice"] = {"sentence": "One helps.", "base": {"gpus": 16, "bound": 32}, "upgrades": [upgrade]}
    plan["orders"] = [{"name": "o", "placed": False, "sentence": "Order o is not placed. It needs 9 kW."}]
    book = sheets(document, plan)
    for text in (printed(plan), str(book)):
        assert "base of 16 new GPUs with no upgrade. Up to 32 may fit" in text
        assert "a longer search may find it with no upgrade" in text
        assert "so fewer may do" in text
    assert "It needs 9 kW." in printed(plan)
    assert book["Orders"][1][2] == "Order o is not placed. It needs 9 kW."
    assert records(book["Upgrade advice"])[0]["Against a base of (GPUs)"] == 16


@pytest.mark.parametrize("ended", ["time", "stopped", "stalled", "gap"])
def test_the_clock_is_blamed_only_if_it_ended_the_search(ended):
    document, plan = solved(site())
    plan |= {"status": "feasible", "ended": ended}
    for text in (printed(plan), str(sheets(document, plan)["Summary"])):
        assert ("time limit ended" in text) is (ended == "time")


def test_under_another_objective_the_bound_is_in_its_unit():
    raw = site()
    raw["scenario"]["objective"] = "racks"
    assert "proven bound 2 GPU racks" in printed(solved(raw)[1])
