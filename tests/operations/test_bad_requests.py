"""Each kind of 400 names its own cause."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from inventory.files.archives import MAX_FILES
from planner.imports.attempts import Attempts
from planner.imports.models import UploadedFile

pytestmark = pytest.mark.django_db


def files(count):
    return {"file": [SimpleUploadedFile(f"halls-{n}.csv", f"name\nH{n}\n".encode()) for n in range(count)]}


def test_as_many_files_arrive_as_one_import_takes(web, monkeypatch):
    monkeypatch.setattr(Attempts, "process", lambda self, upload_id: None)
    assert web.post("/import/", files(MAX_FILES)).status_code == 302
    assert UploadedFile.objects.count() == MAX_FILES == 500


def test_one_file_more_is_told_the_limit(web, api):
    page = web.post("/import/", files(MAX_FILES + 1))
    program = api.post("/api/v1/imports/", files(MAX_FILES + 1), format="multipart")
    for response in (page, program):
        assert (response.status_code, "at most 500 files" in response.text) == (400, True)


def test_only_a_wrong_host_is_blamed_on_the_allowed_hosts(web, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FIELDS, settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2, 1000
    answers = {
        "HALLPLAN_ALLOWED_HOSTS": web.get("/", headers={"Host": "other.example"}),
        "more than 2 fields": web.post("/import/", dict.fromkeys("abcdef", "1")),
        "is larger than": web.post("/import/", {"a": "1" * 2000}),
        "incomplete or malformed": web.post("/import/", "a", content_type="multipart/form-data"),
    }
    for cause, response in answers.items():
        assert (response.status_code, [each for each in answers if each in response.text]) == (400, [cause])
