import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from inventory.files.model import SourceFile
from inventory.files.writing import site_json, site_workbook
from inventory.models import Site
from planner.imports import service
from planner.imports.attempts import INTERRUPTED
from planner.imports.models import Upload
from planner.sites import importing
from tests.inventory.files.samples import example, load

RACKS = "Schrank;Reihe;Platz;Leistung\nS1;A;5;4500\n"
MAPPING = {"A": "name", "B": "row", "C": "number", "D": "power_kw", "all:hall": "Hall 1"}


def upload(web, name, data, **form):
    file = SimpleUploadedFile(name, data.encode() if isinstance(data, str) else data)
    return web.post(reverse("imports:upload"), {"file": file, **form}, follow=True)


def press(web, page, button, answers=None, **form):
    """Submit the preview's form as a browser would: with every field as it is shown, but for `answers`."""
    shown, upload = page.context["form"], page.context["upload"]
    data = {field.name: field.value() for field in shown if field.value() not in (None, False)}
    names = {key: name for name, key in shown.keys.items()}
    data |= {names[key]: value for key, value in (answers or {}).items()}
    return web.post(upload.get_absolute_url(), data | {button: "", "attempt": upload.attempt} | form, follow=True)


@pytest.fixture
def site(db):
    return importing.apply(example()).site


@pytest.fixture
def large(user):
    """Queued for a worker, which these tests stand in for."""
    padded = site_json(example()) + b" " * service.LARGE_BYTES
    return service.start_upload(user, [SourceFile("site.json", padded)])


def test_nothing_is_stored_until_the_preview_is_confirmed(web):
    page = upload(web, "site.xlsx", site_workbook(example()))
    assert page.context["outcome"]["tables"]["racks"]["created"] == 2
    assert not Site.objects.exists()
    done = press(web, page, "import")
    assert done.redirect_chain[-1][0] == reverse("site", args=[Site.objects.get().pk])
    press(web, page, "import")
    assert Site.objects.count() == 1
    assert not Upload.objects.get().files.exists()


def test_problems_are_shown_as_text_and_block_the_import(web):
    page = upload(web, "halls.csv", "name,power_kw\n<b>H</b>,<script>\n")
    assert "row 2, column B" in page.text
    assert "&lt;script&gt;" in page.text
    assert "<b>H" not in page.text
    press(web, page, "import")
    assert not Site.objects.exists()


def test_a_mapping_is_made_once_and_remembered_but_for_its_constants(web, site):
    page = upload(web, "liste.csv", RACKS, site=site.pk)
    page = press(web, page, "refresh", {"liste.csv:table": "racks"})
    page = press(web, page, "refresh", {f"liste.csv:{key}": value for key, value in MAPPING.items()})
    assert "states no unit" in page.text
    press(web, press(web, page, "refresh", {"liste.csv:D:unit": "W"}), "import")
    assert site.racks.get(name="S1").power_kw == 4.5

    page = upload(web, "april.csv", RACKS.replace("4500", "6000"), site=site.pk)
    assert "the mapping that you last made" in page.text
    assert "april.csv:all:hall" not in page.context["upload"].answers
    press(web, page, "import")
    assert site.racks.get(name="S1").power_kw == 6


def test_a_wrong_answer_can_be_corrected(web):
    page = upload(web, "halls.csv", "name,Power (kVA)\nH,100\n")
    page = press(web, page, "refresh", {"power_factor": "90"})
    assert "not a power factor" in page.text
    press(web, press(web, page, "refresh", {"power_factor": "0,9"}), "import")
    assert Site.objects.get().halls.get().power_kw == 90


def test_pasted_cells_are_read(web, site):
    form = {"pasted": "\ufeffRack name\tPower (kW)\r\nNetwork 1\t9,5", "table": "racks", "site": site.pk}
    press(web, web.post(reverse("imports:upload"), form, follow=True), "import")
    assert site.racks.get(name="Network 1").power_kw == 9.5


def test_a_changed_choice_is_previewed_before_it_is_imported(web, site):
    page = upload(web, "racks.csv", "name\nNetwork 1\n", site=site.pk)
    page = press(web, page, "import", delete_missing="on")
    assert site.racks.count() == 2
    assert "Import and delete 1 record" in page.text
    press(web, page, "import")
    assert site.racks.count() == 1


def test_a_site_that_changed_after_the_preview_is_previewed_again(web, site):
    page = upload(web, "halls.csv", "name,power_kw\nHall 1,700\n", site=site.pk)
    importing.apply({"halls": [{"name": "Hall 1", "power_kw": 650}]}, site=site)
    page = press(web, page, "import")
    assert service.STALE in page.text
    assert page.context["outcome"]["changes"][0]["fields"]["power_kw"] == {"before": 650, "after": 700}
    assert site.halls.get().power_kw == 650


def test_a_second_upload_of_a_site_offers_to_update_it(web, site):
    page = upload(web, "site.json", site_json(example()))
    assert "already a site of this name" in page.text
    assert "already matches" in press(web, page, "import", site=site.pk).text
    assert Site.objects.count() == 1


def test_an_upload_is_its_owners_alone(web, admin_user):
    theirs = service.start_upload(admin_user, [SourceFile("halls.csv", b"name\nH\n")])
    for route, send in (("preview", web.get), ("preview", web.post), ("poll", web.get), ("discard", web.post)):
        assert send(reverse(f"imports:{route}", args=[theirs.pk])).status_code == 404


def test_a_large_upload_waits_for_the_worker_and_a_second_delivery_does_nothing(web, large):
    assert "Waiting for the worker" in web.get(large.get_absolute_url()).text
    service.process(large.pk)
    assert "every" not in web.get(reverse("imports:poll", args=[large.pk])).text
    press(web, web.get(large.get_absolute_url()), "import")
    service.process(large.pk)
    service.process(large.pk)
    assert Site.objects.count() == 1


def test_work_that_a_dead_worker_left_can_be_asked_for_again(web, large):
    Upload.objects.update(state=Upload.State.WORKING)
    service.recover()
    page = web.get(large.get_absolute_url())
    assert INTERRUPTED in page.text
    press(web, page, "refresh")
    service.process(large.pk)
    assert web.get(large.get_absolute_url()).context["outcome"]["name"] == "My site"


def test_a_crash_after_saving_leaves_no_site(web, monkeypatch):
    page = upload(web, "site.json", site_json(example()))
    monkeypatch.setattr(service, "_remember_mappings", lambda *_: 1 / 0)
    assert "Nothing was changed" in press(web, page, "import").text
    assert not Site.objects.exists()


def test_the_template_downloads_and_is_a_site(web):
    assert load({"template.xlsx": web.get(reverse("imports:template")).content})["site"] == "My site"
