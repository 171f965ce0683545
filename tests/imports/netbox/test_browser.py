import zipfile

import pytest

pytestmark = pytest.mark.browser


def test_from_a_pull_to_netbox_s_import_files(page, netbox):
    page.goto("/netbox/")
    page.get_by_label("Address").fill(netbox.address)
    page.get_by_role("button", name="Save address").click()
    page.get_by_label("Your NetBox API token").fill("nbt_madeup.s3cr3t")
    page.get_by_role("button", name="List NetBox's sites").click()
    page.get_by_role("combobox", name="NetBox site").select_option("Oslo")
    page.get_by_role("button", name="Pull and preview").click()

    page.get_by_label("Server to plan").select_option("dgx-a100")
    page.get_by_role("button", name="Update the preview").click()
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("button", name="Optimize").click()

    page.locator("details.menu summary").first.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="NetBox import files").click()
    archive = zipfile.ZipFile(download.value.path())
    (devices,) = (name for name in archive.namelist() if name.endswith("-devices.csv"))
    assert archive.read(devices).count(b",dgx-a100,planned,Oslo,") == 4
