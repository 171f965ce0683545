"""Follows docs/walkthrough.md in a browser and makes its pictures. scripts/screenshot.py runs it."""

from playwright.sync_api import Locator, Page

from tests.server import ROOT

FOLDER = ROOT / "docs" / "images"


def walk(page: Page) -> None:
    """`page` is signed in, and shows the list of sites."""
    describe_a_hall(page)
    shape_the_floor(page)
    optimize(page)
    fail_a_ups(page)
    edit_by_hand(page)
    approve(page)


def picture(page: Page, name: str, height: int) -> None:
    """Without the sidebar, which is the same in each."""
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
    left = page.locator("main").bounding_box()["x"]
    clip = {"x": left, "y": 0, "width": page.viewport_size["width"] - left, "height": height}
    path = FOLDER / f"walkthrough-{name}.png"
    page.screenshot(path=path, clip=clip)
    print(f"Wrote {path.relative_to(ROOT)}.")


def position(page: Page, row: str, number: int) -> Locator:
    return page.locator(f'.floor-plan [data-row="{row}"][data-number="{number}"]')


def describe_a_hall(page: Page) -> None:
    page.get_by_role("link", name="New site").click()
    page.get_by_label("Site name").fill("Example site")
    picture(page, "wizard", 810)
    page.get_by_role("button", name="Create only").click()


def shape_the_floor(page: Page) -> None:
    page.get_by_role("link", name="Edit floor").click()
    position(page, "R04", 10).click()
    page.locator("summary", has_text="Columns and obstacles").click()
    page.get_by_role("button", name="Mark obstacle").click()
    page.get_by_text("Marked an obstacle").wait_for()
    page.locator('[data-row-name="R08"]').click()
    page.locator("summary", has_text="Reserve").click()
    page.get_by_label("Reservation's name").fill("Storage")
    page.locator(".present").wait_for()
    picture(page, "floor", 800)
    page.get_by_role("button", name="Reserve positions").click()
    page.get_by_text("Reserved 20 positions").wait_for()


def optimize(page: Page) -> None:
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("button", name="Optimize").click()
    page.get_by_role("link", name="Layout workbook").wait_for()
    picture(page, "result", 556)


def fail_a_ups(page: Page) -> None:
    page.get_by_role("link", name="Failure drill").first.click()
    page.get_by_label("Power node").select_option("Hall 1 UPS A")
    page.get_by_role("button", name="Fail the node").click()
    page.get_by_text("Racks dark").wait_for()


def edit_by_hand(page: Page) -> None:
    page.get_by_role("link", name="Edit by hand").click()
    page.locator('.floor-plan [data-kind="new"]').first.drag_to(position(page, "R08", 10))
    page.get_by_role("main").get_by_role("alert").wait_for()
    picture(page, "editor", 800)


def approve(page: Page) -> None:
    page.get_by_role("link", name="Approval", exact=True).click()
    page.get_by_role("button", name="Approve plan").wait_for()
    page.get_by_label("I have read these assumptions").check()
    picture(page, "approval", 700)
    page.get_by_role("button", name="Approve plan").click()
    page.get_by_role("heading", name="This plan is approved").wait_for()
