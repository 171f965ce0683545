"""The short form for a list's halls. In a stored site, only what an answer changes is touched."""

from inventory.files.asking import listed
from inventory.generator.halls import Topology
from inventory.lists import budgets, positions, scenario
from inventory.lists.builder import ANSWERS, ListBuilder, forget
from inventory.lists.loads import without_blanks
from inventory.lists.racks import place_of
from inventory.sitefile.fields import Record
from inventory.sitefile.guesses import free_spans

SCENARIO_NAME = "From the list"


def ask_short_form(builder: ListBuilder, halls: list[str]) -> None:
    asker, document = builder.asker, builder.document
    _reopen_budgets(builder, halls)
    site = builder.contents() | {
        "halls": document["halls"],
        "positions": [dict(span) for span in document["positions"]],
    }
    budgets.add_budgets(asker, site, halls)
    ours = {name for hall in (*halls, *builder.listed_halls) for name in budgets.source_names(hall)}
    asker.accept("topology")
    has_own_tree = any(
        node.get("name") not in ours
        for node in (*builder.records("power_nodes"), *builder.stored.get("power_nodes", ()))
    )
    topology = None if has_own_tree else budgets.add_power(asker, site, halls)
    if not has_own_tree:
        _take_wiring(builder, site, "power_nodes", ours, ("feeds",), asker.is_changed("topology"))
    zones = {f"{hall} {medium}" for hall in halls for medium in ("air", "liquid")}
    is_recooled = any(asker.is_changed(f"liquid_kw:{hall}") for hall in halls)
    _take_wiring(builder, site, "cooling_zones", zones, ("air_zone", "liquid_zone"), is_recooled)
    positions.wire_like_neighbours(builder, halls)
    _warn_of_unwired(builder, halls)
    _ask_scenario(builder, site, topology)


def _ask_scenario(builder: ListBuilder, site: Record, topology: Topology | None) -> None:
    asker, document = builder.asker, builder.document
    asker.accept(*scenario.KEYS)
    stated = document.get("scenario", {})
    if stated.get("builds") or builder.has_floor:
        return
    profile = scenario.add_scenario(asker, document, SCENARIO_NAME, topology)
    placed = [rack for rack in site["racks"] if None not in place_of(rack)]
    free = [span for span, _ in free_spans({"racks": placed}, list(map(without_blanks, document["positions"])))]
    scenario.warn_if_nothing_fits(asker, profile, free)
    document["scenario"] |= stated
    if ANSWERS in builder.stored and not (stated or any(map(asker.is_changed, (*scenario.KEYS, "topology")))):
        del document["scenario"]  # It may have been edited since.
    elif builder.is_update:
        build = document["scenario"]["builds"][0]
        build |= {field: None for field in ("min_servers", "max_servers") if field not in build}


def _reopen_budgets(builder: ListBuilder, halls: list[str]) -> None:
    """A budget that the files state holds. A stored one is the default of its question."""
    records = builder.document.setdefault("halls", [])
    given = {hall.get("name"): hall for hall in records}
    for stored in (hall for hall in builder.stored.get("halls", ()) if hall["name"] in halls):
        hall = given.get(stored["name"]) or builder.add("halls", {"name": stored["name"]})
        hall.setdefault("assumed", stored.get("assumed"))
        for field in ("power_kw", "cooling_kw"):
            if hall.get(field) is None:
                forget(hall, field)
                if ANSWERS not in builder.stored:
                    hall[field] = stored.get(field)


def _take_wiring(
    builder: ListBuilder, site: Record, table: str, ours: set[str], fields: tuple[str, ...], is_changed: bool
) -> None:
    """Takes over the nodes or zones that the form made. What is stored stays, unless an answer moved it."""
    made = {record["name"]: record for record in site.get(table, ())}
    stored = {record["name"]: record for record in builder.stored.get(table, ()) if record["name"] in ours}
    before = {hall["name"]: hall for hall in builder.stored.get("halls", ())}
    rebudgeted = any(
        hall.get(field) != before.get(hall.get("name"), {}).get(field)
        for hall in site["halls"]
        for field in ("power_kw", "cooling_kw")
    )
    is_rewired = made.keys() != stored.keys()
    for record in made.values():
        if is_rewired or rebudgeted or is_changed:
            builder.add(table, {"assumed": None} | record if record["name"] in stored else record)
    builder.withdraw(table, ((name,) for name in stored.keys() - made.keys()))
    for span, wired in zip(builder.records("positions"), site["positions"], strict=True):
        for field in fields:
            is_open = not span.get(field) or (is_rewired and _names(span[field]) <= ours)
            if is_open and wired.get(field) and _names(wired[field]) <= made.keys():
                span[field] = wired[field]
            elif is_open and span.get(field):
                span[field] = None


def _names(value: str | list[str]) -> set[str]:
    return {value} if isinstance(value, str) else set(value)


def _warn_of_unwired(builder: ListBuilder, halls: list[str]) -> None:
    spans = [span for span in builder.records("positions") if span["hall"] in halls]
    for table, field, word in (
        ("power_nodes", "feeds", "feeds"),
        ("cooling_zones", "air_zone", "air zone"),
        ("pods", "pod", "pod"),
    ):
        gone = builder.reading.withdrawn.get(table, set())
        has_some = builder.records(table) or any((each["name"],) not in gone for each in builder.stored.get(table, ()))
        if has_some and (bare := sorted({span["hall"] for span in spans if not span.get(field)})):
            builder.reading.warnings.append(
                f"The list gave positions no {word} in {listed(bare)}. Until they have that, they take nothing."
            )
