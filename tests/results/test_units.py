import pytest
from django.test import Client

from planner.accounts.units import conversion
from planner.ui.tags import number


@pytest.fixture
def us():
    token = conversion.current_system.set(lambda: "us")
    yield
    conversion.current_system.reset(token)


def test_us_units(us):
    figures = (1000, "kg"), (3.048, "m"), (500, "CFM"), (12.34, "kW"), (None, "kg")
    assert [conversion.quantity(*figure) for figure in figures] == ["2,205 lb", "10.0 ft", "500 CFM", "12.3 kW", "–"]


def test_halves_round_as_in_a_spreadsheet():
    assert [conversion.amount(kw, "kW") for kw in (1176.25, 1158.45, 2.675, -1.25)] == [
        "1,176.3",
        "1,158.5",
        "2.7",
        "-1.3",
    ]
    assert [number(value) for value in (94.5, -0.2, 1e22, True)] == ["95", "0", f"{10**22:,}", "1"]


def test_metric_airflow():
    assert conversion.quantity(1000, "CFM") == "1,699 m³/h"


def test_a_sentence_keeps_its_own_amounts(us):
    sentence = "Row R2 m has 1,000 kg left; 5 more need 1,200."
    assert conversion.with_units(sentence) == "Row R2 m has 1,000 kg (2,205 lb) left; 5 more need 1,200."


def test_the_choice_stays_with_the_user_and_no_other(web, user, admin_user, site_url):
    def limits(client):
        return client.get(f"{site_url}limits/").text

    back = web.post("/account/units/", {"system": "us"}, headers={"Referer": f"http://testserver{site_url}"})
    assert back.url.endswith(site_url)
    elsewhere, other = Client(), Client()
    elsewhere.force_login(user)
    other.force_login(admin_user)
    assert '11,023 <span class="muted">lb' in limits(elsewhere)
    assert '5,000 <span class="muted">kg' in limits(other)
    assert web.post("/account/units/", {"system": "cubits"}).status_code == 400
    assert web.post("/account/units/", {"system": "metric"}).url == "/"
    assert '5,000 <span class="muted">kg' in limits(elsewhere)
