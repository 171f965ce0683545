from planner.editors.tables.listing import menu
from planner.sites import importing
from tests.inventory.sites import full


def test_the_menu_counts_the_records_of_this_site_alone(db, django_assert_num_queries):
    importing.apply(full())
    outcome = importing.apply(full())
    with django_assert_num_queries(1):
        counts = {item["name"]: item["count"] for _, items in menu(outcome.site) for item in items}
    assert counts == {name: len(outcome.document.get(name, ())) for name in counts}
    assert counts["racks"] > 0
