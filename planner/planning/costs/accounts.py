"""A priced bill as cash flow, totals and dated orders. docs/costs.md gives each formula."""

from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property
from math import prod
from typing import NamedTuple

from inventory.sitefile.fields import Document
from inventory.sitefile.schema import SITE
from optimizer.site.words import counted, listed
from planner.planning.costs.bill import Bill, Stage
from planner.planning.costs.pricing import ESTIMATE, UNKNOWN, Line, currency_of, priced, rates_of

DAYS_A_YEAR, HOURS_A_DAY = 365, 24
MOST_YEARS = 30
NAMED = 4


class Flow(NamedTuple):
    """One period's money. `day` counts from the first start, and `bought_in` is the bill's stage, if it buys."""

    stage: Stage
    day: int
    bought_in: int | None
    capex: float | None
    mwh: float
    energy: float | None
    maintenance: float | None
    co2_tonnes: float | None
    total: float | None
    present_value: float | None


class Order(NamedTuple):
    by: str | None  # None where the plan has no day
    line: Line
    stage: Stage
    quantity: int
    cost: float | None


def times(*factors: float | None) -> float | None:
    return None if None in factors else prod(factor for factor in factors if factor is not None)


def known_sum(amounts: Iterable[float | None]) -> float | None:
    """Of those that are known. If they come to nothing and some are unknown, so is the sum."""
    amounts = list(amounts)
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if any(known) or None not in amounts else None


class Accounts:
    """A total leaves out what is unknown, and `lacks` says what that is."""

    def __init__(self, bill: Bill, site: Document) -> None:
        self.bill, self.currency = bill, currency_of(site)
        self.lines, self.rates = priced(bill, site), rates_of(site)
        self.last = bill.stages[-1]

    def rate(self, name: str) -> float | None:
        return self.rates[name].value

    @cached_property
    def flows(self) -> list[Flow]:
        """A plan without periods is followed for the years of its service life."""
        stages: list[tuple[Stage, int | None]] = [(stage, index) for index, stage in enumerate(self.bill.stages)]
        if self.last.name is None:
            years = range(min(int(self.rate("life_years") or 0), MOST_YEARS))
            year = self.last._replace(days=DAYS_A_YEAR, start=None)
            stages = [(year._replace(name=f"Year {number + 1}"), None if number else 0) for number in years]
        flows, day = [], 0
        for stage, bought_in in stages:
            flows.append(self._flow(stage, day, bought_in))
            day += stage.days
        return flows

    def _flow(self, stage: Stage, day: int, bought_in: int | None) -> Flow:
        bought = [(line.price.value, line.quantities[bought_in]) for line in self.lines if bought_in is not None]
        capex = known_sum(times(price, count) for price, count in bought if count)
        mwh = times(stage.peak_kw, self.rate("utilisation"), self.rate("pue"), stage.days * HOURS_A_DAY / 1000) or 0
        energy = times(mwh, 1000, self.rate("tariff_per_kwh"))
        maintenance = times(stage.servers, self.rate("maintenance_per_server"), stage.days / DAYS_A_YEAR)
        running, growth = known_sum((energy, maintenance)), 1 + (self.rate("discount_rate") or 0)
        at_start, midway = (growth ** -(each / DAYS_A_YEAR) for each in (day, day + stage.days / 2))
        totals = known_sum((capex, running)), known_sum((times(capex, at_start), times(running, midway)))
        return Flow(
            stage, day, bought_in, capex, mwh, energy, maintenance, times(mwh, self.rate("co2_kg_per_kwh")), *totals
        )

    @cached_property
    def totals(self) -> dict[str, float | None]:
        """Those for each GPU are of all that stands at the end."""
        sums = ("mwh", "energy", "maintenance", "co2_tonnes", "total", "present_value")
        found = {name: known_sum(getattr(flow, name) for flow in self.flows) for name in sums}
        capex, last = known_sum(line.cost for line in self.lines), self.flows[-1]
        a_year = times(known_sum((last.energy, last.maintenance)), DAYS_A_YEAR / last.stage.days)
        each = 1 / self.last.gpus if self.last.gpus and capex is not None else None
        a_year = known_sum((times(capex, 1 / (self.rate("life_years") or 1)), a_year))
        an_hour = times(a_year, each, 1 / (DAYS_A_YEAR * HOURS_A_DAY))
        return found | {
            "capex": capex,
            "running": known_sum((found["energy"], found["maintenance"])),
            "per_gpu": times(capex, each),
            "per_gpu_hour": an_hour,
            "per_useful_hour": times(an_hour, 1 / self.bill.goodput if self.bill.goodput else None),
        }

    @property
    def span(self) -> str:
        return f"over {counted(len(self.flows), 'period' if self.last.name else 'year')}"

    @property
    def orders(self) -> list[Order]:
        """The earliest first."""
        return sorted(self._orders(), key=lambda order: order.by or "")

    def _orders(self) -> Iterator[Order]:
        for line in self.lines:
            for stage, count in zip(self.bill.stages, line.quantities, strict=True):
                if count:
                    start = stage.start and date.fromisoformat(stage.start).toordinal()
                    by = start and date.fromordinal(max(1, start - 7 * int(line.lead_weeks.value or 0))).isoformat()
                    yield Order(by or None, line, stage, count, times(line.price.value, count))

    def _named(self, origin: str, rates: Iterable[str]) -> list[str]:
        things = [line.title for line in self.lines if line.price.origin == origin]
        things[NAMED:] = [counted(len(things) - NAMED, "more item")] if len(things) > NAMED else []
        labels = [SITE.by_name[name].label for name in rates if self.rates[name].origin == origin]
        return [*things, *(f"the {label if label.isupper() else label.lower()}" for label in labels)]

    @property
    def lacks(self) -> str:
        names = self._named(UNKNOWN, ("tariff_per_kwh", "maintenance_per_server"))
        return f"The totals are too low: they lack a price for {listed(names)}." if names else ""

    @property
    def caveats(self) -> list[str]:
        """Besides `lacks`."""
        names, filled = self._named(ESTIMATE, self.rates), self.bill.filled_cabinets
        return [
            *[f"These are estimates, not your figures: {listed(names)}." for _ in names[:1]],
            *[f"The price of an empty rack is counted for the {filled:,} that go into a cabinet which is there."]
            * bool(filled),
        ]

    @property
    def sentence(self) -> str:
        capex, running = self.totals["capex"], self.totals["running"]
        if capex is None:
            return "Nothing that the plan buys has a price."
        text = f"It costs {capex:,.0f} {self.currency} to buy"
        return text + ("." if running is None else f", and {running:,.0f} to run {self.span}.")

    @property
    def remarks(self) -> list[str]:
        return list(filter(None, (self.sentence, self.lacks, *self.caveats))) if self.lines else []
