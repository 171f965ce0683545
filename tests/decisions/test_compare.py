import html

from planner.sites import editing
from tests.decisions.editor import Editor
from tests.decisions.sites import at, bigger_ups, pinned_site
from tests.runs import samples


def compare(web, *runs, **query):
    return web.get("/compare/", {"run": [getattr(run, "pk", run) for run in runs], **query})


def test_figures_and_only_the_inputs_that_differ(web, planned):
    first = planned(samples.site())
    site, rules = first.site, samples.site(name="More", overrides=bigger_ups(), max_moves=1)["scenario"]
    second = planned(editing.save_scenario(site, rules))
    editing.update_records(site, "racks", {site.racks.get().pk: {"power_kw": 19}})
    context = compare(web, first, second, planned(first.scenario)).context
    assert context["figures"][0]["cells"] == [(40, None), (64, 24), (32, -8)]
    differences = dict(context["differences"])
    assert differences["What if: the capacity of power node UPS A"] == [
        "As in the inventory",
        "90.0 kW",
        "As in the inventory",
    ]
    assert differences["Moves allowed"] == ["0", "1", "0"]
    assert differences["rack old: Power"] == ["9 kW", "9 kW", "19 kW"]
    assert not [label for label in differences if "hall" in label or "build" in label or "Name" in label]


def test_the_floor_shows_what_was_added_removed_and_changed(web, planned):
    editor = Editor(web, planned(pinned_site()))
    editor("move", at(3), to_row="A", to_number=5)
    editor("refill", at(2), servers=1)
    context = compare(web, editor.run, editor.save()).context
    styles = {cell.number: cell.contents.style for cell in context["floor"]["cells"]}
    assert [styles[number] for number in (1, 2, 3, 5)] == ["existing", "changed", "removed", "added"]
    assert context["differing"] == {"North": 3, "South": 0}


def test_a_run_without_a_plan_has_no_figures_rather_than_zeros(web, planned):
    context = compare(web, planned(samples.site()), planned(samples.impossible_site())).context
    assert {row["cells"][1] for row in context["figures"]} == {(None, None)}


def test_a_bad_choice_of_runs_is_explained(web, planned):
    assert "needs two finished runs" in compare(web).text
    run = planned(samples.site())
    runs = [run, *(planned(run.scenario) for _ in range(4))]
    assert len(compare(web, *runs).context["plans"]) == 4
    assert "Up to 4 runs" in compare(web, *runs).text
    assert "was left out" in html.unescape(compare(web, run, "x", "9" * 30, 987654).text)
    assert "same inventory and the same rules" in compare(web, *runs[:2], hall="none", floor="x").text
