import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from inventory.intake import load_site
from inventory.models import Site
from optimizer.jobs import plan_site
from planner.cli.main import main
from planner.imports.models import Upload
from planner.imports.netbox import service
from planner.sites import importing
from tests.imports.netbox.samples import DEVICES, RACKS, exports, named

TOKEN = "nbt_madeup.s3cr3t"


@pytest.fixture
def connected(netbox, admin_user):
    service.set_address(admin_user, netbox.address)
    return netbox


def everything_stored():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        return repr([cursor.execute(f'SELECT * FROM "{table}"') and cursor.fetchall() for table in tables])


def post_import(api, files, **options):
    uploads = [SimpleUploadedFile(file.name, file.data) for file in files]
    response = api.post("/api/v1/imports/", {"file": uploads, **options}, format="multipart")
    assert response.status_code == 201, response.data
    return response.data


def test_only_administrators_set_the_address(web, api, admin_user, netbox):
    assert web.post("/netbox/address/", {"address": netbox.address}).status_code == 403
    assert api.put("/api/v1/netbox/", {"address": netbox.address}).status_code == 403
    assert service.address() == ""
    assert "Ask an administrator" in web.get("/netbox/").text
    web.force_login(admin_user)
    assert "home page" in web.post("/netbox/address/", {"address": "netbox"}).text
    web.post("/netbox/address/", {"address": f"{netbox.address}/api/"})
    assert api.get("/api/v1/netbox/").data == {"address": netbox.address}


def test_a_pull_leads_to_the_preview_and_leaves_no_token_behind(web, connected, caplog):
    response = web.post(
        "/netbox/", {"token": TOKEN, "netbox_site": "Oslo", "meant_for": connected.address}, follow=True
    )
    assert "Rating of PA" in response.text
    assert Upload.objects.get().report["problems"] == []
    stored = everything_stored()
    assert "Rating of PA" in stored
    assert "s3cr3t" not in stored + response.text + caplog.text + repr(dict(web.session))


def test_a_failed_pull_says_why_and_does_not_show_the_token(web, connected):
    page = web.post("/netbox/", {"token": TOKEN, "netbox_site": "Paris"}).text
    assert "Its sites are Bergen, Oslo" in page
    assert "s3cr3t" not in page


def test_the_token_is_not_sent_if_the_address_changed_since_the_page_was_shown(web, connected, bystander):
    page = web.post("/netbox/", {"token": TOKEN, "netbox_site": "Oslo", "meant_for": bystander.address}).text
    assert "the token was not sent" in page
    assert connected.seen == bystander.seen == []


def test_lists_netbox_s_sites_as_text(web, connected):
    connected.lists["sites"][1]["name"] = "<b>Bergen"
    assert ">&lt;b&gt;Bergen</option>" in web.post("/netbox/sites/", {"token": TOKEN}).text


def test_a_site_gets_from_netbox_to_a_plan_over_rest(api, connected, bystander):
    pulled = api.post("/api/v1/netbox/pulls/", {"token": TOKEN, "site": "oslo", "address": bystander.address})
    file = io.BytesIO(pulled.content)
    file.name = "netbox.zip"
    site = Site.objects.get(pk=api.post("/api/v1/imports/", {"file": file}, format="multipart").data["site"])
    assert plan_site(importing.snapshot(site.scenarios.get()), time_limit=10)["gpus"] == 16
    assert bystander.seen == []


def test_a_pull_needs_an_address(api):
    response = api.post("/api/v1/netbox/pulls/", {"token": TOKEN})
    assert (response.status_code, "address is not set" in response.data["detail"]) == (400, True)


def test_importing_again_keeps_the_answers_and_follows_netbox(api):
    site = post_import(api, exports(), answers='{"panel_kw:PA": 40, "site": "Mine"}')["site"]
    post_import(api, exports(), site=site)
    assert not post_import(api, exports(), site=site)["changed"]
    filled = exports(
        racks=RACKS.replace("42U,0", "42U,1"), devices=DEVICES + "w2,Active,,Oslo,Hall 1,A02,,Acme,S1,3,,1,Front\n"
    )
    post_import(api, filled, site=site)
    document = importing.export(Site.objects.get(pk=site))
    assert (document["site"], named(document, "power_nodes")["PA"]["capacity_kw"]) == ("Mine", 40)
    assert list(named(document, "racks")) == ["A01", "A02"]
    assert "x_netbox_rack" not in document["positions"][1]


def test_the_command_writes_a_zip_that_other_commands_read(netbox, tmp_path, monkeypatch, capsys):
    arguments = ["netbox", netbox.address, "--site", "Oslo", "--out", str(tmp_path / "oslo.zip")]
    monkeypatch.delenv("NETBOX_TOKEN", raising=False)
    assert main(arguments) == 2
    assert "NETBOX_TOKEN" in capsys.readouterr().err
    monkeypatch.setenv("NETBOX_TOKEN", TOKEN)
    assert main(arguments) == 0
    assert load_site(tmp_path / "oslo.zip")["site"] == "Oslo"
