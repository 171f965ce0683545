"""Make docs/images/result.png from a real run of a demo: `.venv/bin/python -m scripts.screenshot`."""

import sys
import tempfile

from playwright.sync_api import sync_playwright

from inventory.generator.demos import DEMOS
from tests.live import QUIET, find_chromium, sign_in
from tests.server import ROOT, Server

IMAGE = ROOT / "docs" / "images" / "result.png"


def main() -> None:
    chromium = find_chromium() or sys.exit("This needs Chromium on PATH, or its path in HALLPLAN_CHROMIUM.")
    partly_filled_hall, *_ = DEMOS.values()
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, sync_playwright() as playwright:
        server.create_first_admin()
        run = server.wait_for_run(server.start_run(scenario=server.import_site(partly_filled_hall.make())["scenario"]))
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1366, "height": 1000}, device_scale_factor=1.5)
        sign_in(page, server)
        page.goto(f"{server.url}/runs/{run['id']}/")
        legend = page.locator(".legend").bounding_box()
        page.set_viewport_size({"width": 1366, "height": round(legend["y"] + legend["height"] + 12)})
        page.screenshot(path=IMAGE)
    print(f"Wrote {IMAGE.relative_to(ROOT)}.")


if __name__ == "__main__":
    main()
