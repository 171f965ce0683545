"""Plan over time. Tranches and retirements are the site's, and the other rows are the scenario's."""

from collections import Counter
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Any

from dateutil.relativedelta import relativedelta
from django.http import QueryDict
from django.utils import timezone

from inventory.files.dates import DATE_ORDERS, order_of
from inventory.models import Site
from inventory.sitefile.fields import Field, Kind, Record, Table
from inventory.sitefile.overrides import subject_of
from inventory.sitefile.schema import CAPACITY_CHANGES, DELIVERIES, PERIODS, UPGRADES
from inventory.store.merging import Policy, merge
from planner.editors.scenario.dated_rows import (
    AMBIGUOUS,
    DATE_ORDER,
    PLACE_FIELDS,
    USUAL_LIMITS,
    DatedRow,
    DatedRows,
    DayField,
    LimitRow,
    PeriodRows,
    RetiringRow,
    RetiringRows,
)
from planner.editors.scenario.hardware import stored
from planner.editors.scenario.question_form import MOST_SUGGESTED, QuestionForm
from planner.editors.scenario.questions import OVER_TIME
from planner.planning.scenarios import free_name
from planner.sites.changes import Changeset

QUARTER = relativedelta(months=3)
PLACE = Field("place", Kind.NAME, "Hall, node or zone", "Its name in the inventory.", required=True)
NAME = Field("name", Kind.NAME, "Name", "If empty, one is made.")
LIMIT = replace(CAPACITY_CHANGES.by_name["limit"], required=False, help="If empty, its power or cooling in kW.")


def _laid_out(table: Table, label: str, help: str, *fields: Field | str) -> Table:
    """In the order in which a table without a header is pasted."""
    own = tuple(table.by_name[each] if isinstance(each, str) else each for each in fields)
    return replace(table, label=label, help=help, fields=own)


QUARTERS = _laid_out(
    PERIODS,
    "period",
    "Demand is all the new GPUs wanted in service by then. What is left of a budget carries over.",
    "start",
    "demand_gpus",
    "budget",
    NAME,
)
TRANCHES = _laid_out(
    CAPACITY_CHANGES,
    "tranche",
    "Power or cooling that arrives on a date. Saved in the site, for all its scenarios.",
    "date",
    PLACE,
    Field("value", Kind.NAME, "New total", "The whole limit from that day, and not what is added.", required=True),
    LIMIT,
    NAME,
)
ARRIVALS = _laid_out(
    DELIVERIES,
    "delivery",
    "A server with any delivery has only those. One with none can be had at any time.",
    "date",
    "servers",
    replace(DELIVERIES.by_name["build"], label="Which server", required=False, help="Needed if there are several."),
)
RETIRING = Table(
    "retiring",
    "day",
    "Racks that are gone from a date. Saved in the site, for all its scenarios. Plans do not move them.",
    (Field("date", Kind.DATE, "Date", "They are gone on this day."), Field("racks", Kind.NAME, "Racks", "")),
)
OFFERS = _laid_out(
    UPGRADES,
    "upgrade",
    "The plan buys those that pay, when they pay.",
    PLACE,
    Field("adds", Kind.NAME, "Adds", "To the limit, each time that it is bought.", required=True),
    "price",
    "ready_on",
    replace(UPGRADES.by_name["most"], label="At most"),
    LIMIT,
    NAME,
)
# Each table with its title, its kinds of rows and of row, and what a pasted row must share with the one it fills in.
PARTS: tuple[tuple[Table, str, type[DatedRows], type[DatedRow], Any], ...] = (
    (QUARTERS, "Demand and budgets", PeriodRows, DatedRow, lambda each: each.get("start")),
    (TRANCHES, "Tranches", DatedRows, LimitRow, lambda each: (each.get("date"), subject_of(each))),
    (ARRIVALS, "Deliveries", DatedRows, DatedRow, lambda each: (each.get("date"), each.get("build"))),
    (RETIRING, "Retirements", RetiringRows, RetiringRow, lambda each: each.get("date")),
    (OFFERS, "Upgrades on offer", DatedRows, LimitRow, lambda each: each.get("name") or subject_of(each)),
)


def of_site(site: Site) -> Record:
    days: dict[str, list[str]] = {}
    for day, name in site.racks.exclude(retire_on="").order_by("retire_on", "ordinal").values_list("retire_on", "name"):
        days.setdefault(day, []).append(name)
    retiring = [{"date": day, "racks": names} for day, names in days.items()]
    return {TRANCHES.name: stored(site, TRANCHES.name), RETIRING.name: retiring}


def with_quarters(values: Record, count: int) -> Record:
    """They follow the last period, or else today's quarter. If any period has a budget, each needs one."""
    periods = values.get(QUARTERS.name, [])
    after = date.fromisoformat(periods[-1]["start"]) if periods else timezone.localdate()
    first = date(after.year, after.month - (after.month - 1) % 3, 1) + QUARTER
    budget = {"budget": 0} if any("budget" in period for period in periods) else {}
    added = [{"start": (first + QUARTER * number).isoformat()} | budget for number in range(count)]
    return {key: value for key, value in values.items() if key != "end"} | {QUARTERS.name: [*periods, *added]}


def usual_end(periods: list[Record]) -> str:
    starts = [date.fromisoformat(period["start"]) for period in periods[-2:]]
    return (starts[-1] + (relativedelta(*reversed(starts)) if len(starts) > 1 else QUARTER)).isoformat()


def period_name(start: str, periods: list[Record]) -> str:
    """`Q2 2027` where every period starts a quarter, and else its first day."""
    is_quarterly = all(each.get("start", "")[5:] in ("01-01", "04-01", "07-01", "10-01") for each in periods)
    return f"Q{int(start[5:7]) // 3 + 1} {start[:4]}" if is_quarterly else start


def _without_usual(values: Record) -> Record:
    """A name or an end that follows from the starts is not shown, so that it follows them when they are changed."""
    periods = values.get(QUARTERS.name, [])
    if not (dated := [each for each in periods if "start" in each]):
        return values
    usual = [each for each in dated if each.get("name") == period_name(each["start"], dated)]
    shown = [
        {key: value for key, value in each.items() if key != "name"} if each in usual else each for each in periods
    ]
    end = ("end", usual_end(dated))
    return {key: value for key, value in values.items() if (key, value) != end} | {QUARTERS.name: shown}


def _named(records: list[Record], name_of: Any) -> list[Record]:
    taken, named = {record.get("name", "") for record in records}, []
    for record in records:
        named.append({"name": record.get("name") or free_name(name_of(record), taken)} | record)
        taken.add(named[-1]["name"])
    return named


def _place_of(record: Record) -> str:
    return next(record[field] for field in PLACE_FIELDS if field in record)


class TimelineForm(QuestionForm):
    template = "editors/scenario/timeline.html"
    date_orders = DATE_ORDERS

    def __init__(self, site: Site, values: Record, data: QueryDict | None = None) -> None:
        # A page that is drawn again has the site's rows among its values already, unless all were removed.
        own = {} if RETIRING.name in values else of_site(site)
        super().__init__(OVER_TIME, site, _without_usual(own | values), data)
        self.date_order = (data or QueryDict()).get(DATE_ORDER, "")
        end = self.options.fields["end"]
        order = order_of([(data or QueryDict()).get("end", "")], self.date_order)
        self.options.fields["end"] = DayField(order, label=end.label, help_text=end.help_text)
        tables = (*USUAL_LIMITS, "racks")
        self.known = {name: list(getattr(site, name).values_list("name", flat=True)) for name in tables}
        for table, title, kind, row, key in PARTS:
            self.tables[table.name] = self.rows(table, kind, row=row, key=key, known=self.known)
            self.tables[table.name].title = title

    @cached_property
    def parts(self) -> list[Any]:
        return [self.tables[table.name] for table, *_ in PARTS]

    def places(self) -> list[str]:
        return [name for table in USUAL_LIMITS for name in self.known[table]][:MOST_SUGGESTED]

    def periods(self) -> list[Record]:
        return self.shown(QUARTERS.name)

    def asks_date_order(self) -> bool:
        is_ambiguous = self.options.has_error("end", AMBIGUOUS) or any(rows.is_ambiguous() for rows in self.parts)
        return is_ambiguous or bool(self.date_order)

    def is_valid(self) -> bool:
        if not super().is_valid():
            return False
        days = Counter(name for each in self.shown(RETIRING.name) for name in set(each["racks"]))
        if twice := [name for name, count in days.items() if count > 1]:
            self.options.add_error(None, f"The rack '{twice[0]}' retires on two days. Keep one of them.")
        if not self.periods() and self.data is not None and "edit" not in self.data:
            self.options.add_error(None, "A plan over time needs a period. Add some quarters.")
        return not self.options.errors

    def values(self) -> Record:
        values: Record = {TRANCHES.name: [], RETIRING.name: []} | super().values()
        if len(builds := values.get("builds", ())) == 1 and ARRIVALS.name in values:
            values[ARRIVALS.name] = [{"build": builds[0].get("name")} | each for each in values[ARRIVALS.name]]
        return values

    def edited(self, action: str) -> Record:
        verb, _, count = action.partition(":")
        if verb == "quarters" and count in ("1", "4"):
            return with_quarters(self.values(), int(count))
        return super().edited(action)

    def scenario(self) -> Record:
        scenario = {
            key: value for key, value in super().scenario().items() if key not in (TRANCHES.name, RETIRING.name)
        }
        periods = scenario[QUARTERS.name]
        scenario[QUARTERS.name] = _named(periods, lambda each: period_name(each["start"], periods))
        if OFFERS.name in scenario:
            scenario[OFFERS.name] = _named(scenario[OFFERS.name], lambda each: f"More for {_place_of(each)}")
        return {"end": usual_end(periods)} | scenario

    def site_figures(self) -> Any:
        return [super().site_figures(), of_site(self.site)]

    def change_site(self, changeset: Changeset) -> None:
        super().change_site(changeset)
        values, inventory = self.values(), changeset.inventory
        tranches = _named(values[TRANCHES.name], lambda each: f"{_place_of(each)} from {each['date']}")
        whole = [dict.fromkeys(PLACE_FIELDS) | tranche for tranche in tranches]
        merge(inventory, {TRANCHES.name: whole}, Policy(keep_fields=True, delete_records=True))
        days = {name: each["date"] for each in values[RETIRING.name] for name in each["racks"]}
        for entry in inventory.entries["racks"]:
            if (day := days.get(entry.record["name"])) != entry.record.get("retire_on"):
                entry.record = entry.record | {"retire_on": day} | ({"movable": None} if day else {})
