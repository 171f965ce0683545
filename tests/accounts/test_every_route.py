"""Requests every route as a stranger, a member of another site, a viewer and a planner.

A new route is covered without being named here, and must then be closed. Only exceptions are listed.
"""

import re
from html.parser import HTMLParser
from types import SimpleNamespace
from urllib.parse import urljoin, urlsplit

import pytest
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test import Client
from django.urls import resolve

from inventory.files.model import SourceFile
from planner.accounts.access import Role
from planner.accounts.models import Account
from planner.accounts.tokens import issue_token
from planner.decisions.approvals.service import approve
from planner.decisions.approvals.service import check as review_of
from planner.decisions.requests import asking
from planner.decisions.requests.models import Hold
from planner.imports.service import start_upload
from planner.planning.answering import answer
from planner.runs import execution, service
from planner.sites import importing
from tests.accounts.conftest import browser_of, member, program_of
from tests.accounts.routes import every_route
from tests.inventory.sites import full
from tests.optimizer.cluster.sites import everything
from tests.runs import samples

pytestmark = pytest.mark.django_db

SECRET = "Zanzibar"
PLACE = {"hall": "H1", "row": "1-1", "number": 1}
PUBLIC = {"sign-in", "sso", "sso-callback", "first-admin", "healthz"}
# Anyone who is signed in may post to these. They touch no site.
PERSONAL = {"sign-out", "account", "choose-units", "api:failure-fits"}
FOR_INSTALL_ADMINISTRATORS = {"users", "new-user", "user", "netbox:address"}
FOR_SITE_ADMINISTRATORS = {"members", "delete-site"}
# What reading may write: the cache of a site's figures, and the visitor's own session.
HARMLESS = ('"runs_part"', '"portfolio_room"', '"django_session"')


@pytest.fixture(scope="module")
def world(django_db_setup, django_db_blocker):
    """A site that has some of everything, and another one. Built once, and rolled back after the module."""
    with django_db_blocker.unblock(), transaction.atomic(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(execution, "solve", lambda run, question: answer(question))
        yield build_world()
        transaction.set_rollback(True)


def build_world():
    owner = User.objects.create_superuser("owner")
    scenario = importing.apply(everything(name=f"{SECRET} plan") | {"site": SECRET}).scenario
    site = scenario.site
    runs = [service.start_plan(owner, scenario, time_limit=5) for _ in range(3)]
    for run in runs[:2]:
        execution.execute(run.pk)
        run.refresh_from_db()
    execution.execute(service.start_study(owner, runs[0], "advice", time_limit=1).pk)
    service.start_study(owner, runs[0], "caps", time_limit=1)
    request = asking.ask(
        owner, site, {"rack": {"name": SECRET, "power_kw": 0, "weight_kg": 0}, "count": 1, "scope": "hall"}
    )
    execution.execute(request.pk)
    request.refresh_from_db()
    approve(owner, runs[1], acknowledged=review_of(runs[1]).digest)
    more = {name: table for name, table in full().items() if name not in ("site", "scenario")}
    more["rack_pdus"] = [{"name": "pdu", "amps": 32, "phases": 3, "min_volts": 380, "max_volts": 415, "derating": 1}]
    more["capacity_changes"] = [{"name": "c", "date": "2099-01-01", "limit": "hall_power_kw", "hall": "H", "value": 9}]
    more["item_prices"] = [{"item_kind": "switch", "name": "qm9700", "price": 9}]
    importing.apply(more | {"format": 2, "description": SECRET}, site=site, keep_absent=True)
    site.refresh_from_db()
    outsider = member("outsider", importing.apply(samples.site()).site, Role.ADMINISTRATOR)
    Account.objects.create(user=outsider, may_create_sites=True)
    issue_token(owner)
    return SimpleNamespace(
        site=site,
        scenario=scenario,
        run=runs[0],
        runs=runs,
        request=request,
        hold=Hold.objects.create(
            site=site, purpose=SECRET, until="2999-01-01", gpus=0, power_kw=0, scenario={"builds": []}, racks={}
        ),
        event=site.events.first(),
        upload=start_upload(owner, [SourceFile(f"{SECRET}.csv", b"name,power_kw\nH1,5\n")], site),
        token=owner.tokens.get(),
        owner=owner,
        outsider=outsider,
        viewer=member("viewer", site, Role.VIEWER),
        planner=member("a-planner", site, Role.PLANNER),
    )


class Visitor:
    """Sends a request that aims at the world's site in every way it can, notes what it wrote, and undoes that."""

    def __init__(self, world, user=None, **token):
        self.world, self.user = world, user
        self.browser, self.program = (browser_of(user), program_of(user, **token)) if user else (Client(), Client())

    def request(self, method, path, **options):
        client = self.program if path.startswith("/api/") and path != "/api/v1/docs/" else self.browser
        cookies = client.cookies.output(header="", sep=";", attrs=[""])
        writes = []

        def note(execute, sql, *more):
            if re.match("INSERT|UPDATE|DELETE", sql):
                writes.append(sql)
            return execute(sql, *more)

        with transaction.atomic(), connection.execute_wrapper(note):
            response = getattr(client, method)(path, **options)
            transaction.set_rollback(True)
        client.cookies.load(cookies)
        response.writes = [sql[:80] for sql in writes if not any(table in sql[:60] for table in HARMLESS)]
        return response

    def answers(self, route):
        """Each method that the route takes, with its response."""
        for method in ("get", "post", "put", "patch", "delete") if route.is_api else ("get", "post"):
            if (route.name, method) == ("api:schema", "get") and self.user:
                continue  # It takes seconds, and is the same for all.
            response = self.request(method, route.path, **self.aimed(method, route))
            if response.status_code != 405:
                yield method, response

    def aimed(self, method, route):
        world = self.world
        if not route.is_api:
            fields = {"site": world.site.pk, "run": [run.pk for run in world.runs]}
            return {"data": fields, "query_params": PLACE} if method == "post" else {"data": fields | PLACE}
        if method == "get":
            return {}
        if route.name == "api:imports":
            body, query = {"halls": [{"name": "More"}]}, {"site": world.site.pk}
            return {"data": body, "query_params": query, "content_type": "application/json"}
        body = {"scenario": world.scenario.pk} if route.name == "api:runs" else {}
        if route.name.endswith("-list"):
            record = world.records[route.name]
            body = [record] if method != "post" else [record | ({"name": "More"} if "name" in record else {})]
        return {"data": body, "content_type": "application/json"}


@pytest.fixture(scope="module")
def routes(world):
    found, program = list(every_route(world)), program_of(world.owner)
    assert {"site", "run-progress", "api:run-layout", "api:racks-detail"} <= {route.name for route in found}
    assert {route.name for route in found} >= (PUBLIC | PERSONAL | FOR_INSTALL_ADMINISTRATORS | FOR_SITE_ADMINISTRATORS)
    lists = [route for route in found if route.is_api and route.name.endswith("-list")]
    world.records = {
        route.name: next(each for each in program.get(route.path).json()["results"] if site_of(each) == world.site.pk)
        for route in lists
    }
    return found


def site_of(record):
    return record.get("site", record["id"])


def answers_to(visitor, routes):
    return [(route, method, response) for route in routes for method, response in visitor.answers(route)]


def assert_none(answers):
    lines = [
        f"{method.upper()} {route.path}: {answer.status_code} {answer.writes[:2]}" for route, method, answer in answers
    ]
    assert not lines, "\n".join(lines)


@pytest.fixture(scope="module")
def to_the_owner(world, routes):
    return answers_to(Visitor(world, world.owner), [route for route in routes if route.name not in PUBLIC])


def test_the_addresses_are_right(to_the_owner):
    """Otherwise the refusals below would prove nothing."""
    answers = to_the_owner
    assert_none(each for each in answers if each[2].status_code in (401, 403, 404))
    assert_none(each for each in answers if each[1] == "get" and each[2].writes)
    assert sum(bool(response.writes) for _, _, response in answers) > 40


@pytest.mark.once
def test_a_stranger_is_sent_to_sign_in(world, routes):
    answers = answers_to(Visitor(world), [route for route in routes if route.name not in PUBLIC])
    let_in = [each for each in answers if each[2].status_code != 401]
    assert_none(each for each in let_in if not each[2].headers.get("Location", "").startswith("/sign-in/"))


def test_the_public_routes_tell_nothing(world, routes):
    answers = answers_to(Visitor(world), [route for route in routes if route.name in PUBLIC])
    assert_none(each for each in answers if SECRET in each[2].text or each[2].writes)


def test_to_a_member_of_another_site_the_site_does_not_exist(world, routes):
    answers = answers_to(Visitor(world, world.outsider), [route for route in routes if route.name not in PUBLIC])
    assert_none(each for each in answers if each[0].of_site and each[2].status_code != 404)
    told = [each for each in answers if (each[0].name, each[1]) != ("api:sites-list", "post")]  # That is an echo.
    assert_none(each for each in told if SECRET.encode() in each[2].content)
    may_write = PERSONAL | {"load-demo", "api:sites-list"}  # These make a site of the outsider's own.
    assert_none(each for each in answers if each[2].writes and each[0].name not in may_write)
    for route, method, response in answers:
        if route.name.endswith("-list") or route.name == "api:runs":
            listed = response.json()["results"] if method == "get" else []
            assert world.site.pk not in map(site_of, listed), route.path
            assert method in ("get", "post") or response.status_code == 400, route.path
        if route.name in FOR_INSTALL_ADMINISTRATORS:
            assert response.status_code == 403, route.path


@pytest.mark.once
def test_a_viewer_changes_nothing(world, routes):
    answers = answers_to(Visitor(world, world.viewer), [each for each in routes if each.name not in PUBLIC | PERSONAL])
    assert_none(each for each in answers if each[2].writes)
    # An upload and a token are their owner's alone, so others are told that there is none.
    refused = [each for each in answers if each[1] != "get" and not each[0].path.startswith(("/import/", "/account/"))]
    assert_none(each for each in refused if each[2].status_code != 403 and not merely_shows(*each))


def merely_shows(route, method, response):
    """A page of the install that answers any method as it does a GET. It has written nothing."""
    return route.name in ("sites", "runs", "catalogue", "compare", "status", "api:", "api:docs")


@pytest.mark.once
def test_a_viewer_reads_and_downloads_all_of_the_api(world, routes):
    viewer = Visitor(world, world.viewer)
    answers = [(route, "get", viewer.request("get", route.path)) for route in routes if route.is_api and route.of_site]
    assert_none(each for each in answers if each[2].status_code not in (200, 405))


def test_a_planner_does_not_administer(world, routes):
    guarded = [route for route in routes if route.name in FOR_INSTALL_ADMINISTRATORS | FOR_SITE_ADMINISTRATORS]
    planner = Visitor(world, world.planner)
    assert_none(each for each in answers_to(planner, guarded) if each[2].status_code != 403)
    assert planner.request("delete", f"/api/v1/sites/{world.site.pk}/").status_code == 403
    assert planner.request("delete", "/api/v1/sites/", data=[{"id": world.site.pk}]).status_code == 403
    assert planner.request("put", "/api/v1/netbox/", data={"address": ""}).status_code == 403


@pytest.mark.once
def test_a_read_only_token_writes_nothing(world, routes):
    api = [route for route in routes if route.is_api and route.name not in ("api:", "api:docs")]
    answers = answers_to(
        Visitor(world, world.owner, read_only=True), [each for each in api if "schema" not in each.name]
    )
    assert_none(each for each in answers if (each[2].status_code == 403) != (each[1] != "get"))


class Controls(HTMLParser):
    """What a page offers to press: (method, address)."""

    def __init__(self, page, html):
        super().__init__()
        self.page, self.form, self.found, self.inline = page, None, set(), []
        self.fieldsets = []  # whether each open one is disabled
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.form = (given.get("method", "get"), given.get("action", ""))
        if tag == "fieldset":
            self.fieldsets.append("disabled" in given)
        disabled = "disabled" in given or any(self.fieldsets)
        offers = [(method, given[name]) for name, method in (("hx-get", "get"), ("hx-post", "post")) if name in given]
        if tag == "a" and "href" in given:
            offers.append(("get", given["href"]))
        if tag == "button" and self.form and given.get("type") != "button" and not disabled:
            offers.append((given.get("formmethod", self.form[0]), given.get("formaction", self.form[1])))
        self.found |= {(method, urljoin(self.page, to)) for method, to in offers if not urlsplit(to).scheme}
        is_inline = tag == "style" or (tag == "script" and "src" not in given and "json" not in given.get("type", ""))
        if is_inline or any(name == "style" or name.startswith(("on", "hx-on")) for name in given):
            self.inline.append(self.get_starttag_text())

    def handle_endtag(self, tag):
        self.form = None if tag == "form" else self.form
        if tag == "fieldset":
            self.fieldsets.pop()


def pages_for(visitor, routes, world):
    """Also of the approved run and the queued one, which have other buttons."""
    paths = [route.path for route in routes if route.name not in PUBLIC and not route.is_api]
    paths += [f"/runs/{run.pk}/{tab}" for run in world.runs[1:] for tab in ("", "approval/", "progress/")]
    responses = {path: visitor.request("get", path, data=PLACE) for path in [*paths, "/api/v1/docs/"]}
    return {
        path: page for path, page in responses.items() if page.status_code == 200 and "html" in page["Content-Type"]
    }


@pytest.mark.parametrize("who", ["viewer", "planner"])
@pytest.mark.once
def test_nobody_is_offered_what_they_would_be_refused(world, routes, who):
    visitor, offers = Visitor(world, getattr(world, who)), {}
    for path, page in pages_for(visitor, routes, world).items():
        for method, address in Controls(path, page.text).found:
            offers.setdefault((method, resolve(urlsplit(address).path).view_name), (address, []))[1].append(path)
    assert len(offers) > 30
    refused = [
        f"{method.upper()} {address} on {sorted(set(pages))[:4]}"
        for (method, _), (address, pages) in offers.items()
        if visitor.request(method, address).status_code == 403
    ]
    assert not refused, "\n".join(refused)


def test_every_page_has_the_strict_policy_and_needs_no_exception(to_the_owner):
    pages = {
        f"{method} {route.path}": page for route, method, page in to_the_owner if "html" in page.get("Content-Type", "")
    }
    assert "get /api/v1/docs/" in pages
    pages |= {path: Client().get(path) for path in ("/sign-in/", "/nowhere/")}
    for path, page in pages.items():
        policy = page["Content-Security-Policy"]
        assert "default-src 'self';" in policy and "unsafe" not in policy and "*" not in policy, path
        is_download = page.get("Content-Disposition", "").startswith("attachment")
        assert is_download or Controls(path, page.text).inline == [], path
