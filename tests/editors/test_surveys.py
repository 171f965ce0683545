"""A site's survey, while others view and edit the site."""

import pytest
from django.db import connection

from inventory.models import Site
from planner.runs import surveys
from planner.runs.models import Part
from planner.sites import editing, importing
from tests.editors.sites import ailing_site


@pytest.fixture
def site(db):
    return importing.apply(ailing_site()).site


@pytest.mark.parametrize("name", ["overview", "health", "hall/0"])
@pytest.mark.parametrize("queries_before", [1, 2])
def test_another_viewer_may_store_it_at_any_moment(site, name, queries_before):
    seen = []

    def other_viewer(execute, sql, *rest):
        if Part._meta.db_table in sql:
            seen.append(sql)
            if len(seen) == queries_before + 1:
                surveys.load(Site.objects.get(pk=site.pk), "overview")
        return execute(sql, *rest)

    with connection.execute_wrapper(other_viewer):
        piece = surveys.load(site, name)
    assert len(seen) > queries_before + 1
    assert piece is not None
    assert piece == surveys.load(Site.objects.get(pk=site.pk), name)


def test_a_page_shows_one_survey_however_often_the_site_changes(site, django_assert_num_queries):
    viewed = Site.objects.get(pk=site.pk)
    editing.create_records(site, "halls", [{"name": "East"}])
    halls = surveys.load(viewed, "overview")["halls"]
    editing.create_records(site, "halls", [{"name": "West"}])
    with django_assert_num_queries(0):
        assert surveys.load(viewed, f"hall/{len(halls) - 1}") is not None
        assert surveys.load(viewed, f"hall/{len(halls)}") is None
    assert len(surveys.load(site, "overview")["halls"]) == len(halls) + 1
