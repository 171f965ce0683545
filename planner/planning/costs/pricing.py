"""The price and lead time of each thing on a bill, and the site's rates. What is unknown is None, never zero."""

from typing import NamedTuple

from inventory.sitefile.catalogue import display_name
from inventory.sitefile.fields import Document, Field
from inventory.sitefile.prices import default_price
from inventory.sitefile.provenance import sources_of
from inventory.sitefile.schema import COST_RATES, PRICED_KINDS, PRICED_TABLES, SITE
from optimizer.site.dates import counts_money
from planner.planning.costs.bill import Bill, Thing
from planner.planning.records import by_name

GIVEN, ESTIMATE, UNKNOWN = "given", "estimate", "unknown"
KIND_TITLES = {kind: kind.capitalize() for kind in PRICED_KINDS} | {"support": "Support rack"}
# Estimates, for a thing whose own lead time is not in the price list.
LEAD_WEEKS = dict.fromkeys(PRICED_KINDS, 12) | {"server": 16, "upgrade": 52}


class Figure(NamedTuple):
    value: float | None
    origin: str


class Line(NamedTuple):
    thing: Thing
    quantities: list[int]
    price: Figure
    lead_weeks: Figure
    is_fixed: bool  # The price is part of the scenario that was planned.

    @property
    def category(self) -> str:
        return KIND_TITLES[self.thing.kind]

    @property
    def title(self) -> str:
        ending = f" {self.thing.kind}" * (self.thing.kind in ("optic", "cable"))
        return display_name(self.thing.name) + ending

    @property
    def quantity(self) -> int:
        return sum(self.quantities)

    @property
    def cost(self) -> float | None:
        return None if self.price.value is None else self.price.value * self.quantity


def currency_of(site: Document) -> str:
    return SITE.value(site, "currency")


def rate_of(site: Document, field: Field) -> Figure:
    if field.name in site:
        return Figure(site[field.name], GIVEN)
    offered = default_price("site", field.name, currency_of(site))
    value = offered.amount if offered else field.default
    return Figure(value, UNKNOWN if value is None else ESTIMATE)


def rates_of(site: Document) -> dict[str, Figure]:
    return {field.name: rate_of(site, field) for field in COST_RATES}


def priced(bill: Bill, site: Document) -> list[Line]:
    """`site` may be newer than the plan. Prices that a budget was checked against stay as they were."""
    listed = {Thing(each["item_kind"], each["name"]): each for each in site.get("item_prices", ())}
    decided = counts_money(site.get("scenario", {}))
    lines = []
    for thing in sorted(bill.quantities, key=lambda thing: PRICED_KINDS.index(thing.kind)):
        table, entry = PRICED_TABLES.get(thing.kind, ""), listed.get(thing, {})
        # Hardware that has since been renamed or deleted is as it was planned, until the price list speaks of it.
        planned = {} if "price" in entry else bill.hardware.get(thing, {})
        record, own = by_name(site, table).get(thing.name, planned), bill.own_prices.get(thing)
        is_fixed = own is not None and (decided or not table)
        value = own if is_fixed else record.get("price", entry.get("price"))
        is_estimate = value == record.get("price") and sources_of(record).get("price", "").startswith(ESTIMATE)
        price = Figure(value, ESTIMATE if is_estimate else GIVEN)
        if value is None:
            offered = default_price(table, thing.name, currency_of(site))
            price = Figure(offered.amount, ESTIMATE) if offered else Figure(None, UNKNOWN)
        weeks = Figure(entry.get("lead_weeks", LEAD_WEEKS[thing.kind]), GIVEN if "lead_weeks" in entry else ESTIMATE)
        lines.append(Line(thing, bill.quantities[thing], price, weeks, is_fixed))
    return lines
