"""The questions that a planner asks of a site. Each shows a few of a scenario's options, and keeps the rest."""

from dataclasses import replace
from typing import NamedTuple

from inventory.models import Site
from inventory.sitefile.catalogue import DEFAULT_BUILD
from inventory.sitefile.checks.dates import OBJECTIVES_OVER_TIME
from inventory.sitefile.fields import Field, Record, Table
from inventory.sitefile.schema import SCENARIO
from planner.planning.scenarios import free_name
from planner.sites.scenarios.models import Scenario
from planner.sites.scenarios.store import load_scenarios

RULES = ("power_margin", "cooling_margin", "max_moves", "redundancy", "throttle_on_failure", "draw")
MEASURED = ("existing_load", "measured_factor")
# What a new question takes over from the site's latest scenario: how the site is built, and not what was asked of it.
CARRIED = (*RULES, "uniform_pods", "block_gpus", "replace_cabinets", "builds", "support", "lineup_slots")
CARRIED_SECTIONS = ("fabric", "storage")
NOT_CARRIED = ("supply", "at_least", "external_id")  # of a build
WORDED = {
    "target_gpus": {"label": "New GPUs wanted", "help": "On top of those that stand today."},
    "budget": {"help": "All that the plan may spend, such as 40M. If empty, money is no limit."},
    "only_halls": {"help": "With none ticked, every hall is planned."},
    "end": {"help": "The day after the last period. If empty, that lasts as long as the one before it."},
    "on": {"help": "Counts the tranches and retirements up to this day. If empty, the racks go in today."},
    "name": {"label": "Name of this scenario"},
}


class Question(NamedTuple):
    """`first` are the options in sight, and the rest of `options` are one click away."""

    route: str
    title: str
    asks: str
    first: tuple[str, ...]
    options: Table


def _question(
    route: str, title: str, asks: str, first: tuple[str, ...], rest: tuple[str, ...], goal: Field
) -> Question:
    fields = {name: replace(field, **WORDED.get(name, {})) for name, field in SCENARIO.by_name.items()}  # type: ignore[arg-type]
    names = dict.fromkeys((*first, "name", "objective", *rest, "only_halls", *MEASURED, *RULES))
    options = tuple((fields | {"objective": goal})[name] for name in names)
    return Question(route, title, asks, first, replace(SCENARIO, fields=options))


def _goal(*choices: str, help: str) -> Field:
    return replace(SCENARIO.by_name["objective"], label="Goal", help=help, choices=choices, default=choices[0])


FILL = _question(
    "fill",
    "Fill it",
    "How many GPUs fit, and where?",
    ("budget", "only_halls", *MEASURED),
    ("on",),
    _goal("gpus", "throughput", "racks", help="Throughput weighs each GPU by how fast it trains."),
)
TARGET = _question(
    "target",
    "Reach a target",
    "What does it take to add so many GPUs?",
    ("target_gpus", "objective", "only_halls", *MEASURED),
    ("budget", "on"),
    _goal("target", "cost", help="The least cost needs the prices below."),
)
OVER_TIME = _question(
    "over-time",
    "Plan over time",
    "What goes in when, and when does capacity run out?",
    (),
    ("end", "budget"),
    _goal(*OBJECTIVES_OVER_TIME, help="GPUs and throughput count for each day in service, up to the demand."),
)


def question_of(scenario: Record) -> Question | None:
    if scenario.get("periods"):
        return OVER_TIME
    objective = SCENARIO.value(scenario, "objective")
    return next((each for each in (FILL, TARGET) if objective in each.options.by_name["objective"].choices), None)


def first_values(site: Site, question: Question) -> tuple[Record, Scenario | None]:
    """A new scenario for the question, and the one whose servers and rules it starts from."""
    name = free_name(question.title, set(site.scenarios.values_list("name", flat=True)))
    latest = site.scenarios.exclude(objective="orders").order_by("-updated", "-pk").first()
    if latest is None:
        return {"name": name, "builds": [DEFAULT_BUILD]}, None
    [stored] = load_scenarios(Scenario.objects.filter(pk=latest.pk))
    carried = {key: value for key, value in stored.document().items() if key in (*CARRIED, *CARRIED_SECTIONS)}
    builds = [{key: value for key, value in build.items() if key not in NOT_CARRIED} for build in carried["builds"]]
    return carried | {"name": name, "builds": builds}, latest
