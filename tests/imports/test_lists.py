"""A list on the preview page, in the REST API and on the command line."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from inventory.models import Site
from planner.cli.main import main
from planner.sites import importing
from tests.imports.test_pages import press, upload
from tests.inventory.lists.samples import RACKS, free

WITH_A_ROOF = RACKS + "X1,Roof,2.5\n"
ANSWERS = {"row_length:East": "6", "power_kw:East": "70", "topology": "2n"}


def test_the_preview_leads_to_the_questions_and_draws_what_they_add(web):
    page = upload(web, "list.csv", WITH_A_ROOF)
    assert "No free position is known yet" in page.text
    assert "5 rows read, 4 imported" in page.text
    page = press(web, page, "refresh", ANSWERS)
    assert "No free position is known yet" not in page.text
    (hall,) = page.context["report"]["floor"]["halls"]
    assert [cell[0] for cell in hall["rows"][0]["cells"]] == ["rack", "rack", "gap", "gap", "rack", "free"]
    assert "Press Optimize" in press(web, page, "import").text
    assert any("Roof" in caveat for caveat in importing.export(Site.objects.get())["caveats"])


def test_typing_a_default_states_it_and_blanking_an_earlier_answer_clears_it(web):
    page = upload(web, "list.csv", RACKS)
    press(web, press(web, page, "refresh", {"power_kw:East": "50", "added_positions": "1"}), "import")
    site = Site.objects.get()
    page = upload(web, "list.csv", RACKS, site=site.pk)
    assert "already matches" in page.text
    press(web, press(web, page, "refresh", {"added_positions": "", "cooling_kw:East": "50"}), "import")
    after = importing.export(site)
    assert (free(after), after["halls"]) == ([], [{"name": "East", "power_kw": 50, "cooling_kw": 50}])


def test_an_answer_whose_question_has_gone_is_no_dead_end(web):
    page = upload(web, "list.csv", "Hostname,Rack,Room,Model\na,A1,East,R1\nb,A1,West,R2\n")
    page = press(web, press(web, page, "refresh", {"watts:R2": "100"}), "refresh", {"data_hall:West": "no"})
    assert page.context["outcome"]["tables"]["devices"]["created"] == 1


def test_draws_are_listed_by_what_is_at_stake(web):
    rows = "".join(f"h{kind}-{each},A1,Type {kind}\n" for kind in range(1, 13) for each in range(kind))
    page = upload(web, "list.csv", f"Hostname,Rack,Model\n{rows}")
    (table,) = (topic["table"] for topic in page.context["form"].topics if topic["name"] == "Unknown draws")
    assert [row["stake_kw"] for row in table["rows"]] == [6, 5.5, 5, 4.5, 4, 3.5, 3, 2.5]
    assert "4 more, with 5.0 kW in all" in page.text


def test_a_file_that_is_refused_can_be_left_out(web):
    files = [SimpleUploadedFile("list.csv", RACKS.encode()), SimpleUploadedFile("old.xlsx", b"PK\x03\x04 cut")]
    page = web.post(reverse("imports:upload"), {"file": files}, follow=True)
    assert page.context["is_a_file_at_fault"]
    page = press(web, page, "refresh", {"leave_out:old.xlsx": "on"})
    assert page.context["outcome"]["tables"]["racks"]["created"] == 4


def test_a_remembered_mapping_can_be_declined(web):
    text = "name,hall,power_kw,Zweit (kW)\nA1,H,1,9\n"
    page = upload(web, "racks.csv", text)
    press(web, press(web, page, "refresh", {"racks.csv:C": "-", "racks.csv:D": "power_kw"}), "import")
    page = upload(web, "racks.csv", text)
    assert page.context["report"]["reconciliation"]["total"]["stated_kw"] == 9
    page = press(web, page, "refresh", {"racks.csv:remembered": "no"})
    assert [column["field"] for column in page.context["report"]["sheets"][0]["columns"]][2:] == ["power_kw", ""]


def test_rest_takes_the_same_answers_and_reconciles(api):
    def send(answers):
        form = {"file": SimpleUploadedFile("list.csv", WITH_A_ROOF.encode()), "answers": json.dumps(answers)}
        return api.post("/api/v1/imports/", form, format="multipart")

    result = send(ANSWERS).json()
    loads = [
        (h["hall"], h["free_positions"], h["stated_kw"], h["left_out_kw"]) for h in result["reconciliation"]["halls"]
    ]
    assert loads == [("East", 6, 18, 0), ("Roof", 0, 0, 2.5)]
    assert "Roof" in result["warnings"][0]
    assert send({"row_lenght:East": 6}).status_code == 400


def test_the_command_line_takes_the_same_answers_and_reconciles(tmp_path, capsys):
    (tmp_path / "list.csv").write_text(WITH_A_ROOF)
    answers = [f"--answer={key}={value}" for key, value in ANSWERS.items()]
    assert main(["convert", str(tmp_path / "list.csv"), str(tmp_path / "site.json"), *answers]) == 0
    said = capsys.readouterr().err
    assert "East: 4 racks, 6 free positions; 18 kW stated, 0 kW guessed, 0 kW left out." in said
    assert "Left out: 1 rack in Roof (2.5 kW)" in said
    assert "Warning: Going by their names" in said
