"""Make the pictures in docs/images from real runs: `.venv/bin/python -m scripts.screenshot`."""

import sys
import tempfile

from playwright.sync_api import Page, sync_playwright

from inventory.generator.demos import DEMOS
from scripts.walkthrough import walk
from tests.live import QUIET, find_chromium, sign_in
from tests.server import ROOT, Server

IMAGES = ROOT / "docs" / "images"


def capture(page: Page, name: str) -> None:
    """The page down to its floor plan's legend."""
    legend = page.locator(".floor-plan .legend").bounding_box()
    page.set_viewport_size({"width": 1366, "height": round(legend["y"] + legend["height"] + 8)})
    page.screenshot(path=IMAGES / name)
    print(f"Wrote {(IMAGES / name).relative_to(ROOT)}.")


def main() -> None:
    chromium = find_chromium() or sys.exit("This needs Chromium on PATH, or its path in HALLPLAN_CHROMIUM.")
    partly_filled_hall, *_ = DEMOS.values()
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, sync_playwright() as playwright:
        server.create_first_admin()
        run = server.wait_for_run(server.start_run(scenario=server.import_site(partly_filled_hall.make())["scenario"]))
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1366, "height": 1000}, device_scale_factor=1.5)
        page.set_default_timeout(120_000)
        sign_in(page, server)
        page.goto(f"{server.url}/runs/{run['id']}/")
        capture(page, "result.png")
        page.get_by_role("link", name="Failure drill").click()
        page.locator(".empty a").first.click()
        capture(page, "drill.png")
        page = browser.new_page(viewport={"width": 1366, "height": 900}, device_scale_factor=0.75)
        page.set_default_timeout(120_000)
        sign_in(page, server)
        walk(page)


if __name__ == "__main__":
    main()
