import zipfile

import pytest
from playwright.sync_api import expect

from tests.optimizer.cluster.sites import TETON, site

pytestmark = pytest.mark.browser


def test_from_describing_a_cluster_to_its_slurm_files(server, page, accessible):
    raw = site(pods=2, pods_per_hall=1, positions=12, pod_gpus=256, builds=[TETON | {"min_servers": 2}])
    page.goto(f"/scenarios/{server.import_site(raw)['scenario']}/")
    page.get_by_role("heading", name="The cluster").click()
    page.get_by_role("heading", name="Fabric", exact=True).click()
    page.locator("[name=fabric-kind]").select_option("infiniband")
    page.get_by_role("heading", name="Storage", exact=True).click()
    page.get_by_label("Plan storage").check()
    page.get_by_role("heading", name="Jobs", exact=True).click()
    page.get_by_role("button", name="Add job").click()
    for field, value in {"name": "Ours", "parameters_billions": "7", "tokens_billions": "900", "data": "48"}.items():
        page.locator(f"[name=jobs-0-{field}]").fill(value)
    page.get_by_role("button", name="Save and optimize").click()

    page.get_by_role("link", name="Cluster", exact=True).click()
    expect(page.get_by_text("The InfiniBand fabric takes 24 switches")).to_be_visible()
    part = page.get_by_role("navigation", name="Cluster").get_by_role

    part("link", name="InfiniBand or RoCE").click()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("Both fabrics leave room for 512 GPUs.")).to_be_visible()

    part("link", name="Failures").click()
    expect(page.get_by_role("img", name="at 500,000")).to_be_visible()

    part("link", name="Replay").click()
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_role("img", name="Ours, from day 0.0")).to_be_visible()

    for name in ("Fabric", "InfiniBand or RoCE", "Storage", "Failures", "Blast radius", "Replay", "Jobs"):
        part("link", name=name).click()
        expect(part("link", name=name)).to_have_attribute("aria-current", "page")
        accessible(page)
    expect(page.locator(".hall-map .mark-0")).to_have_count(24)
    with page.expect_download() as download:
        page.get_by_role("link", name="Slurm and host files").click()
    assert len(zipfile.ZipFile(download.value.path()).read("hostfiles/ours.txt").splitlines()) == 48


def test_a_logs_questions_are_answered_without_choosing_the_file_again(server, page, accessible):
    page.goto(f"/scenarios/{server.import_site(site() | {'site': 'Incidents'})['scenario']}/incidents/")
    log = b"Cause,Anzahl,Opened,Closed\nHBM,148,01/02/2026 9:30,02/02/2026 9:30\n"
    page.get_by_label("Incident log").set_input_files({"name": "log.csv", "mimeType": "text/csv", "buffer": log})
    page.get_by_label("GPUs that were running").fill("800")
    page.get_by_label("Days that the log covers").fill("10")
    page.get_by_role("button", name="Fit rates").click()
    page.get_by_label("Anzahl").check()
    page.get_by_label("Day, then month").check()
    accessible(page)
    page.get_by_role("button", name="Fit rates").click()
    expect(page.get_by_role("row", name="HBM")).to_contain_text("148.000")
    page.get_by_role("button", name="Use these in the scenario").click()
    expect(page.get_by_text("The scenario now has 1 fitted rate.")).to_be_visible()
