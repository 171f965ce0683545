"""Every route of the URL table, with an address at which it really answers."""

import re
from dataclasses import dataclass
from types import SimpleNamespace

from django.urls import URLResolver, get_resolver

from inventory.generator.demos import DEMOS
from inventory.models import MODELS
from inventory.sitefile.catalogue import CATALOGUE
from planner.sites.health.checks import CHECKS

PARAMETER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>")


@dataclass(frozen=True)
class Route:
    name: str
    path: str
    # Whether the address names something of the world's site.
    of_site: bool

    @property
    def is_api(self):
        return self.path.startswith("/api/")


def every_route(world: SimpleNamespace):
    for name, pattern in _patterns(get_resolver().url_patterns):
        yield _filled(name, pattern, world)


def _patterns(patterns, prefix="/", namespace=""):
    for each in patterns:
        pattern = prefix + str(each.pattern).strip("^$")
        if isinstance(each, URLResolver):
            inner = f"{namespace}{each.namespace}:" if each.namespace else namespace
            yield from _patterns(each.url_patterns, pattern, inner)
        else:
            yield namespace + (each.name or ""), pattern


def _filled(name, pattern, world):
    in_site = {
        "sites": world.site,
        "scenarios": world.scenario,
        "runs": world.run,
        "requests": world.request,
        "holds": world.hold,
        "approvals": world.site.approvals.first(),
        "history": world.event,
        "import": world.upload,
    } | {table.replace("_", "-"): model.objects.filter(site=world.site).first() for table, model in MODELS.items()}
    owners = in_site | {"users": world.owner, "tokens": world.token}
    words = {
        "key": "0",
        "slug": next(iter(DEMOS)),
        "name": "halls",
        "record_id": world.site.halls.first().pk,
        "table": "racks",
        "kind": "advice",
        "index": 0,
    } | {
        "copy-entry": {"table": "rack_types", "name": next(iter(CATALOGUE["rack_types"]))},
        "findings": {"kind": next(iter(CHECKS))},
    }.get(name, {})
    named = []

    def value(match):
        parameter, owner = match[1] or match[2], pattern[: match.start()].split("/")[-2]
        if parameter in ("pk", "id"):
            assert owners.get(owner), f"{pattern}: say in {__name__} which record stands behind '{owner}'."
            named.append(owner)
            return str(owners[owner].pk)
        assert parameter in words, f"{pattern}: give a value for '{parameter}' in {__name__}."
        return str(words[parameter])

    return Route(name, PARAMETER.sub(value, pattern), of_site=bool(in_site.keys() & named))
