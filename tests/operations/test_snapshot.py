from tests.inventory.sites import full

# Between the site's tables and the scenario's, another connection renames the hall that the scenario names.
EXPORT_AROUND_A_WRITE = """
import json
from concurrent.futures import ThreadPoolExecutor
from planner.sites import importing

site = importing.apply({document!r}).site
scenario, load_site = importing.default_scenario(site), importing.load_site

def load_then_write(current):
    edit, importing.load_site = load_site(current), load_site
    rename = {{"halls": [{{"external_id": "h1", "name": "Main"}}]}}
    ThreadPoolExecutor().submit(importing.apply, rename, site=site).result(30)
    return edit

importing.load_site = load_then_write
print(json.dumps([importing.export(site, scenario) for _ in range(2)]))
"""


def test_an_export_neither_shows_half_of_a_write_nor_holds_it_up(new_install):
    install = new_install()
    install.sign_in()
    during, after = install.shell(EXPORT_AROUND_A_WRITE.format(document=full()))
    assert during["scenario"]["only_halls"] == [during["halls"][0]["name"]] != ["Main"]
    assert after["scenario"]["only_halls"] == [after["halls"][0]["name"]] == ["Main"]
