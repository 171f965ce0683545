import pytest

from inventory.files.asking import Asker
from inventory.files.model import Reading
from tests.inventory.files.samples import problem, read
from tests.inventory.lists.samples import RACKS, site_of


def number(answer, earlier=None, **bounds):
    asker = Asker(Reading(), {} if answer is None else {"k": answer}, earlier and {"k": earlier})
    return asker.ask_optional("k", "Budget", "kW", 7, "", **bounds), [each.message for each in asker.reading.problems]


@pytest.mark.parametrize(("answer", "value"), [("12", 12), ("12,5", 12.5), ("1.2 MW", 1200), ("0", 0), (None, 7)])
def test_a_number_is_taken_as_people_type_it(answer, value):
    assert number(answer) == (value, [])


@pytest.mark.parametrize(
    ("answer", "fault"),
    [("1,200", "1.2 or 1200"), ("-3", "negative"), ("lots", "not a number"), ("3 kg", "kg"), ("2.5", "whole")],
)
def test_a_doubtful_number_is_a_fault(answer, fault):
    assert fault in number(answer, whole=True)[1][0]


def test_an_earlier_answer_holds_until_it_is_lowered_or_cleared():
    assert [number(answer, "30")[0] for answer in (None, "0", "")] == [30, 0, 7]


def test_an_answer_that_fits_no_question_is_refused_with_the_likely_key():
    found = problem({"list.csv": RACKS}, **{"power_kw:Eest": "90"})
    assert "fits no question" in found.message
    assert "'power_kw:East'" in found.remedy


def test_an_answer_to_a_question_that_does_not_arise_is_no_mistake():
    assert site_of("Rack,Power (kW)\nA1,4\n", {"gaps_are_floor": "yes", "free_racks": "no racks", "rack_kw": "2"})


def test_any_file_can_be_left_out():
    files = {"list.csv": RACKS, "broken.xlsx": b"PK\x03\x04 cut short"}
    assert read(files).files == ["list.csv", "broken.xlsx"]
    assert "damaged" in problem(files).message
    assert len(site_of(files, {"leave_out:broken.xlsx": "yes"})["racks"]) == 4
