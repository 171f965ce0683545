"""A site over time. Racks stay, so each period is one Problem in which every limit has the room of its tightest day."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from optimizer.site import dates
from optimizer.site.amounts import Amount
from optimizer.site.hardware import Record
from optimizer.site.loads import Loads
from optimizer.site.problem import LimitKey, Offsets, Period, Place, Plan, Problem, Purchase, Scenario, Slot

Ratings = tuple[Mapping[LimitKey, Amount], Mapping[str, Amount]]  # normally, and of nodes in a failure


class _Day(NamedTuple):
    day: str
    ratings: Mapping[LimitKey, Amount]
    failover: Mapping[str, Amount]
    loads: Loads  # of the racks that have a date


def over_time(document: Record, site: Problem, read_ratings: Callable[[Record], Ratings]) -> Problem:
    """`site` has every rack, whatever its dates, and the ratings from before any change."""
    scenario, periods = document.get("scenario") or {}, list(_periods(document.get("scenario") or {}))
    dated = [rack for rack in site.racks.values() if rack.start_on or rack.retire_on]
    # A day on which racks only retire is never the tightest.
    changes = {rack.start_on for rack in dated} | {change["date"] for change in document.get("capacity_changes", ())}
    not_ready = {
        Place(span["hall"], span["row"], number): span["ready_on"]
        for span in document.get("positions", ())
        if "ready_on" in span
        for number in range(span["first"], span.get("last", span["first"]) + 1)
    }
    if not (changes or not_ready or periods[0].name is not None or scenario.get("deliveries")):
        return replace(site, period=periods[0])

    def ratings_of(day: str) -> Ratings:
        budget = dates.budget_by(scenario, day)
        money = {} if budget is None else {"budget": budget}
        return read_ratings({**document, **dates.ratings_on(document, day), "scenario": money})

    every_limit, problems = replace(site, ratings=ratings_of("never")[0]), list[Problem]()
    for period, end in zip(periods, [*(later.start for later in periods[1:]), "never"], strict=True):
        days = [
            _Day(day, *ratings_of(day), Loads(every_limit, ((r.hookup, r.load) for r in dated if r.stands_on(day))))
            for day in sorted({period.start, *(day for day in changes if period.start < day < end)})
        ]
        unavailable = {place: f"is not ready until {day}" for place, day in not_ready.items() if day > period.start}
        for rack in dated:
            if rack.start_on > period.start:
                booked = f"is booked for rack {rack.name} from {rack.start_on}"
                unavailable |= dict.fromkeys(rack.place.onward(rack.width), booked)
        builds = {
            build["name"]: replace(
                site.scenario.builds[build["name"]], supply=dates.supply_by(scenario, build, period.start)
            )
            for build in scenario.get("builds", ())
        }
        ratings = {key: rating for day in reversed(days) for key, rating in day.ratings.items()}
        problems.append(
            replace(
                site,
                period=period,
                racks={name: rack for name, rack in site.racks.items() if rack.stands_on(period.start)},
                ratings=ratings,
                failover=days[0].failover,
                unavailable=unavailable,
                offsets=_with_later_days(site.offsets, ratings, days),
                scenario=replace(site.scenario, builds=builds),
            )
        )
    return replace(problems[-1], earlier=tuple(problems[:-1]))


def _periods(scenario: Record) -> Iterator[Period]:
    periods = sorted(scenario.get("periods", ()), key=lambda period: period["start"])
    if not periods:
        yield Period(start=scenario.get("on", ""))
    for period, end in zip(
        periods, [*(later["start"] for later in periods[1:]), scenario.get("end", "")], strict=False
    ):
        days = (date.fromisoformat(end) - date.fromisoformat(period["start"])).days
        yield Period(period["name"], period["start"], days, period.get("demand_gpus"))


def _with_later_days(known: Offsets, ratings: Mapping[LimitKey, Amount], days: Sequence[_Day]) -> Offsets:
    """Adds, for each limit, how much less room it has on its tightest day than on the first."""
    if len(days) == 1:
        return known
    first, tightest = days[0], dict[LimitKey, str]()
    normal, failing, shifts = Counter(known.normal), Counter(known.failing), Counter(known.shifts)

    def loss(key: LimitKey, at_first: Amount, rooms: Iterator[tuple[Amount, str]]) -> Amount:
        least, day = min(rooms)
        if day != first.day or key.failed:
            tightest[key] = day if day != first.day else ""
        return at_first - first.loads.on(key) - least

    def loss_in_failure(node: str, failed: str) -> Amount:
        key = LimitKey("power", node, None, failed)
        return loss(key, first.failover[node], ((day.failover[node] - day.loads.on(key), day.day) for day in days))

    losses = {
        key: loss(key, rating, ((day.ratings[key] - day.loads.on(key), day.day) for day in days if key in day.ratings))
        for key, rating in ratings.items()
    }
    # No node has an empty name, so this stands for each failure that shifts no dated rack.
    in_any = {node: loss_in_failure(node, "") for node in first.failover}
    normal.update(losses)
    failing.update({node: lost - losses[LimitKey("power", node)] for node, lost in in_any.items()})
    for case in dict.fromkeys(case for day in days for case in day.loads.shifts):
        shifts[case] += loss_in_failure(*case) - in_any[case[0]]
    return Offsets(normal, failing, shifts, tightest)


@lru_cache(maxsize=2)
def upgraded(problem: Problem, purchases: tuple[Purchase, ...]) -> Problem:
    """With these purchases, and no others, in its ratings. Its earlier periods stay as they are."""
    if purchases == problem.bought:
        return problem
    ratings, failover = dict(problem.ratings), dict(problem.failover)
    for sign, each in ((-1, problem.bought), (1, purchases)):
        for name, times, _ in each:
            upgrade = problem.scenario.upgrades[name]
            for key in upgrade.ratings.keys() & ratings.keys():
                ratings[key] += sign * times * upgrade.ratings[key]
            for node, amount in upgrade.failover.items():
                failover[node] += sign * times * amount
    return replace(problem, ratings=ratings, failover=failover, bought=purchases)


def by_period(problem: Problem, plan: Plan) -> Iterator[tuple[Problem, Plan]]:
    """The site in each period, with as much of the plan as is carried out by then."""
    names = set()
    for then in problem.earlier:
        names.add(then.period.name)
        racks = tuple(rack for rack in plan.racks if rack.period in names)
        bought = tuple(purchase for purchase in plan.upgrades if purchase.period in names)
        yield upgraded(then, bought), Plan(racks, plan.moves, bought)
    yield upgraded(problem, plan.upgrades), plan


def worth_over_time(scenario: Scenario, periods: Sequence[Period], racks: Iterable[tuple[Slot, int, int]]) -> float:
    """GPU-days within the demand, or else throughput times days. Each of `racks` is a slot, a count and a period."""
    by_throughput, arriving = scenario.objective == "throughput", [0.0] * len(periods)
    for slot, count, period in racks:
        if slot.fill:
            arriving[period] += count * (slot.fill.throughput * slot.servers if by_throughput else slot.gpus)
    standing = zip(periods, accumulate(arriving), strict=True)
    return sum(period.days * (worth if by_throughput else period.served(int(worth))) for period, worth in standing)


def worth_of_plan(problem: Problem, plan: Plan) -> float:
    periods = [then.period for then in problem.each_period]
    index = {period.name: index for index, period in enumerate(periods)}
    racks = ((problem.scenario.slot_of(rack), 1, index[rack.period]) for rack in plan.racks)
    return worth_over_time(problem.scenario, periods, racks)
