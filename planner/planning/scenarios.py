"""Scenarios made from other scenarios, runs and upgrade advice, as records. Needs no Django."""

from collections.abc import Collection, Iterable
from itertools import count

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.overrides import LIMITS, label_of, subject_of
from inventory.sitefile.sizes import MAX_NAME_LENGTH
from inventory.sitefile.values import whole_if_can
from optimizer.cluster.support import without_support

LIMIT_OF = {(limit.table, limit.field): name for name, limit in LIMITS.items()}


def scenario_as_asked(document: Document) -> Record:
    """A planning document's scenario, without what planning added to it."""
    scenario = without_support(document)["scenario"]
    overrides = [{k: v for k, v in each.items() if k != "sentence"} for each in scenario.get("overrides", ())]
    return {key: value for key, value in (scenario | {"overrides": overrides}).items() if value != []}


def free_name(stem: str, taken: Collection[str], remark: str = "") -> str:
    """`stem (remark)`, with a number in the brackets if that is taken."""
    remarks = (f"{remark} {number if number > 1 else ''}".strip() for number in count(1))
    endings = (f" ({text})" if text else "" for text in remarks)
    return next(name for ending in endings if (name := stem[: MAX_NAME_LENGTH - len(ending)] + ending) not in taken)


def with_overrides(scenario: Record, added: Iterable[Record]) -> Record:
    """Each takes the place of any override of the same figure, and is named after the figure unless it has a name."""
    overrides = {subject_of(override): override for override in scenario.get("overrides", ())}
    for override in added:
        overrides.pop(subject_of(override), None)
        overrides[subject_of(override)] = override
    taken = {override.get("name") for override in overrides.values()}
    for subject, override in overrides.items():
        if "name" not in override:
            label = label_of(dict.fromkeys(LIMITS[override["limit"]].needs, "") | override).removeprefix("the ").strip()
            overrides[subject] = {"name": free_name(label[0].upper() + label[1:], taken)} | override
            taken.add(overrides[subject]["name"])
    return scenario | {"overrides": list(overrides.values())}


def is_what_if(scenario: Record) -> bool:
    """Whether it plans on figures that are not the inventory's."""
    return bool(scenario.get("overrides") or scenario.get("retirements"))


def with_only(scenario: Record, bought: list[Record]) -> Record:
    """With these of its upgrades on offer, and no others."""
    offers = {upgrade["name"]: upgrade for upgrade in scenario["upgrades"]}
    return scenario | {"upgrades": [offers[each["name"]] | {"most": each["count"]} for each in bought]}


def with_upgrade(scenario: Record, changes: list[Record]) -> Record:
    """The site's figures become overrides. The scenario's own, such as a supply, are simply changed."""
    if retired := [{"rack": change["name"]} for change in changes if change["table"] == "racks"]:
        return scenario | {"retirements": [*scenario.get("retirements", ()), *retired]}
    of_site = [change for change in changes if (change["table"], change["field"]) in LIMIT_OF]
    for change in (change for change in changes if (change["table"], change["field"]) not in LIMIT_OF):
        table, patch = change["table"], {change["field"]: change["after"]}
        if table == "scenario":
            scenario = scenario | patch
        else:
            key = "name" if table == "builds" else "server_profile"
            scenario = scenario | {
                table: [row | patch if row[key] == change["name"] else row for row in scenario[table]]
            }
    # An override picks positions by their limit. Highest first, so that none is raised twice.
    return with_overrides(scenario, map(_override, sorted(of_site, key=lambda change: -change["before"])))


def _override(change: Record) -> Record:
    name = LIMIT_OF[change["table"], change["field"]]
    if change["table"] == "positions":
        place = {"hall": change["hall"], "replaces": whole_if_can(float(change["before"]))}
    else:
        place = place_named(name, change["name"], change["hall"])
    return {"limit": name, "value": change["after"]} | place


def place_named(limit: str, name: str, hall: str | None) -> Record:
    """The fields of an override that name a hall, node, zone or pod, or a row of a hall."""
    needs = LIMITS[limit].needs
    return dict(zip(needs, (hall, name)[-len(needs) :], strict=True))
