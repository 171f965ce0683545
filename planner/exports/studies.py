"""The answers of the studies that were run on a plan: upgrades, a target, and power caps."""

from planner.exports.table import COUNT, MONEY, PLAIN, SHARE, Row, Table, numbers, text, without_unused
from planner.planning.naming import Record
from planner.planning.planned_site import Layout
from planner.planning.wording import warning


def advice(layout: Layout) -> Table:
    return _upgrades(layout.plan.get("advice") or {})


def target(layout: Layout) -> Table:
    return _upgrades(layout.plan.get("target") or {})


def retirements(layout: Layout) -> Table:
    return _upgrades(layout.plan.get("retire") or {}, "Retire")


def _upgrades(study: Record, verb: str = "Raise") -> Table:
    """A line for each change. The changes of one option pay only together, so its gain stands once."""
    columns = [
        *numbers("0", "Option"),
        *text("Upgrade"),
        *numbers(COUNT, "GPUs gained", "New GPUs in all"),
        *text(verb),
        *numbers(PLAIN, "From", "To"),
        *text("Unit"),
        *numbers(COUNT, "Against a base of (GPUs)"),
        *text("Warning"),
        *numbers(PLAIN, "Would do"),
        *numbers(MONEY, "Price", "Price for each GPU gained"),
    ]
    rows: list[Row] = []
    for option, upgrade in enumerate(study.get("upgrades", ()), 1):
        outcome = upgrade["sentence"], upgrade["gain"], upgrade["gpus"]
        against = upgrade["gpus"] - upgrade["gain"], warning(upgrade) or None
        prices = upgrade.get("price"), upgrade.get("price_per_gpu")
        for change in upgrade["changes"] or [{}]:
            details = (change.get(key) for key in ("label", "before", "after", "unit"))
            rows.append((option, *outcome, *details, *against, change.get("needed"), *prices))
            outcome, against, prices = (None, None, None), (None, None), (None, None)
    return without_unused(Table(columns, rows, study.get("sentence")), *(column.header for column in columns[-3:]))


def caps(layout: Layout) -> Table:
    study = layout.plan.get("caps") or {}
    points = study.get("points", ())
    builds = list(dict.fromkeys(build for point in points for build in point["caps"]))
    columns = [
        *numbers(SHARE, "Share of TDP"),
        *numbers(COUNT, *(f"Cap of {build} (W)" for build in builds), "New GPUs", "Proven ceiling (GPUs)"),
        *numbers(COUNT, f"Throughput ({study['unit']})" if study.get("unit") else "Throughput"),
        *numbers(SHARE, "Against the highest cap"),
        *text("Best"),
    ]
    rows = [
        (
            point["share"],
            *(point["caps"].get(build) for build in builds),
            *(point[key] for key in ("gpus", "bound", "throughput", "relative")),
            "yes" if point["best"] else None,
        )
        for point in points
    ]
    return Table(columns, rows, study.get("sentence"))
