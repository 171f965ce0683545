"""Which of a scenario's own upgrades buy GPUs most cheaply.

One upgrade often gains nothing without others. So the site is planned for several sums of money, which only upgrades
cost, and each plan chooses its own set.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from optimizer.report.figures import move_records, purchase_records, rack_records
from optimizer.site import dates, words
from optimizer.site.hardware import Record
from optimizer.site.problem import LimitKey, Plan, Problem
from optimizer.site.reading import read_plan, read_problem
from optimizer.studies.changes import Change, against_base
from optimizer.studies.study import Study, for_most_gpus, only_the_last_period

MOST_ALONE, MOST_SUMS, MOST_SHOWN, NAMED = 6, 5, 6, 4
BASE_SHARE = 0.25


def advise(study: Study, document: Record, plan: Record) -> dict[str, Any]:
    day, currency = dates.last_start(document), document.get("currency", "USD")
    offers = [each for each in document["scenario"]["upgrades"] if each.get("ready_on", "") <= day]
    offers = [each for each in offers if each.get("most", 1)]
    site, start = for_most_gpus(document, {**plan, "upgrades": []})
    site = _with_free_racks(site)
    study.phase = "Planning with no upgrade"
    bare = study.replan(read_problem(site), read_plan(start), study.clock.share(BASE_SHARE))
    goal = bare.goal("gpus")
    bound = None if goal is None or goal.bound is None else int(goal.bound)
    base = study.gpus = 0 if bare.shortfalls else bare.occupancy.total_gpus
    trials, found = list(_trials(offers)), list[tuple[Problem, Plan, int]]()
    for index, terms in enumerate(trials):
        if study.clock.over:
            break
        study.phase = f"Checking upgrades: plan {index + 1} of {len(trials)}"
        problem = read_problem(site | {"scenario": site["scenario"] | terms})
        outcome = study.replan(problem, bare.plan, study.clock.share(1 / (len(trials) - index)))
        found.append((problem, outcome.plan, 0 if outcome.shortfalls else outcome.occupancy.total_gpus))
    base = max([base, *(gpus for _, tried, gpus in found if not tried.upgrades)])
    upgrades = [_upgrade(site, offers, *each, base, currency) for each in found if each[2] > base]
    shown = [against_base(upgrade, bound) for upgrade in _worth_showing(upgrades)]
    sentences = [_verdict(shown, currency, complete=len(found) == len(trials))]
    sentences += ["Prices are those of the upgrades alone, and the scenario's budget is left out."] * bool(shown)
    sentences += only_the_last_period(document)
    return {
        "base_gpus": base,
        "base": {"gpus": base, "bound": bound},
        "upgrades": shown,
        "sentence": " ".join(sentences),
    }


def _with_free_racks(site: Record) -> dict[str, Any]:
    """So that a budget limits the upgrades alone."""

    def free(holder: Record, *tables: str) -> dict[str, Any]:
        return {**holder} | {table: [each | {"price": 0} for each in holder.get(table, ())] for table in tables}

    scenario = {key: value for key, value in free(site["scenario"], "support").items() if key != "budget"}
    scenario |= {part: scenario[part] | {"price_per_gpu": 0} for part in ("fabric", "storage") if part in scenario}
    return free(site, "server_profiles", "rack_types") | {"scenario": scenario}


def _trials(offers: list[Record]) -> Iterator[Record]:
    """Sums from the price of all down to that of the cheapest. Where there are few upgrades, each alone too."""
    total = sum(each["price"] * each.get("most", 1) for each in offers)
    least = min((each["price"] for each in offers if each["price"]), default=0)
    sums = min(MOST_SUMS, sum(each.get("most", 1) for each in offers))
    alone = offers if len(offers) <= MOST_ALONE else []
    yield from ({"upgrades": [{**each, "most": 1}]} for each in alone)
    for step in range(sums - bool(alone)):
        share = (least / total) ** (step / max(1, sums - 1)) if total else 1
        yield {"upgrades": offers, "budget": max(least, round(total * share, 2) + 0.01)}


def _upgrade(
    site: Record, offers: list[Record], problem: Problem, plan: Plan, gpus: int, base: int, currency: str
) -> dict[str, Any]:
    bought = purchase_records(problem, plan)
    price = sum(each["price"] * each["count"] for each in bought)
    names = [f"{each['count']} × {each['name']}".removeprefix("1 × ") for each in bought]
    title, each_gpu = f"Buy {words.first_few(names, NAMED)}", price / (gpus - base)
    layout = {"racks": rack_records(problem, plan), "moves": move_records(problem, plan), "upgrades": bought}
    return {
        "sentence": f"{title} for {price:,.0f} {currency}: {gpus - base:,} more GPUs, at {each_gpu:,.0f} each.",
        "gain": gpus - base,
        "gpus": gpus,
        "base_gpus": base,
        "price": price,
        "price_per_gpu": round(each_gpu, 2),
        "bought": [{"name": each["name"], "count": each["count"]} for each in bought],
        "changes": [change._asdict() for change in _changes(site, offers, plan)],
        "plan": {"format": 2, "site": problem.name, "status": "feasible", "gpus": gpus, "bound": None, **layout},
    }


def _changes(site: Record, offers: list[Record], plan: Plan) -> Iterator[Change]:
    added = Counter[tuple[Any, str, str]]()
    for name, times, _ in plan.upgrades:
        offer = next(each for each in offers if each["name"] == name)
        added[dates.limit_of(offer)] += offer["adds"] * times
    for (kind, name, field), amount in added.items():
        record = next(each for each in site[kind.table] if each["name"] == name)
        label = "the failover rating of " * (field == "failover_kw") + words.label(LimitKey(kind.name, name))
        before = record.get(field, record[kind.field])
        yield Change(kind.table, name, None, field, before, before + amount, kind.unit, label)


def _worth_showing(upgrades: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The cheapest for each GPU first. One that buys all that another does, for no more GPUs, is left out."""
    shown: list[dict[str, Any]] = []

    def counts(upgrade: Record) -> Counter[str]:
        return Counter({each["name"]: each["count"] for each in upgrade["bought"]})

    for upgrade in sorted(upgrades, key=lambda each: (each["price_per_gpu"], -each["gain"])):
        if not any(counts(other) <= counts(upgrade) and other["gain"] >= upgrade["gain"] for other in shown):
            shown.append(upgrade)
    return shown[:MOST_SHOWN]


def _verdict(shown: list[dict[str, Any]], currency: str, *, complete: bool) -> str:
    ending = "" if complete else " Time ran out before every choice was tried."
    if not shown:
        return f"None of the scenario's upgrades was found to buy more GPUs.{ending}"
    return (
        f"Of the scenario's upgrades, the best choice found costs {shown[0]['price_per_gpu']:,.0f} {currency} for each "
        f"GPU gained. The choices are alternatives: their gains do not add up.{ending}"
    )
