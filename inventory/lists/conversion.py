"""Completes what the spreadsheet reader made of a rack list or a device list."""

from collections import defaultdict

from inventory.files import asking
from inventory.files.asking import listed
from inventory.files.model import Options, Reading
from inventory.lists import budgets, draws, positions, racks, scenario
from inventory.lists.cabinets import offer_cabinets
from inventory.lists.draft import ANSWERS, HALLS, Draft, forget
from inventory.lists.floor import Room, ask_is_hall, choose_halls
from inventory.lists.hardware import define_types
from inventory.lists.names import natural
from inventory.sitefile.fields import Record
from inventory.sitefile.guesses import free_runs
from inventory.sitefile.schema import TABLES

SCENARIO_NAME = "From the list"


def complete(reading: Reading, options: Options) -> None:
    """Files that describe their floor are left as they are, but for the columns that only lists have."""
    if not reading.document or not (reading.document.get("racks") or reading.document.get("devices")):
        return
    draft = Draft(reading, options)
    racks.choose_site(draft)
    racks.gather_racks(draft)
    racks.settle_halls(draft)
    halls = _choose_halls(draft)
    racks.place_racks(draft, halls)
    define_types(draft)
    draws.reopen(draft)
    cabinets = offer_cabinets(draft, halls)
    draws.ask_draws(draft)
    has_weight_limits = any(rack.get("max_kg") is not None for rack in (*draft.records("racks"), *cabinets.values()))
    positions.lay_positions(draft, halls, cabinets)
    if halls:
        positions.add_free_floor(draft, halls)
        _ask_short_form(draft, halls)
    if halls or has_weight_limits:
        positions.ask_weights(draft)
    if halls:
        earlier = {key: value for key, value in draft.earlier.items() if draft.asker.is_answered(key)}
        used = {key: value for key, value in draft.asker.answers_used().items() if key in draft.asker.asked}
        draft.document |= {ANSWERS: earlier | used, HALLS: halls}
        reading.is_whole = not draft.has_floor
    # The racks that a device list names are all of its site's, unless the site has them from elsewhere.
    reading.derived = (draft.document.keys() & TABLES.keys()) - draft.given - ({"racks"} if halls else set())


def _choose_halls(draft: Draft) -> list[str]:
    """The halls whose floor comes from the list."""
    if "positions" in draft.given and draft.records("positions"):
        return []
    rooms, inside = defaultdict(list), racks.by_rack(draft.records("devices"))
    floored = {run["hall"] for run in draft.stored.get("positions", ())} - {*draft.listed_halls}
    for rack in draft.records("racks"):
        if rack.get("hall") and rack["hall"] not in floored:
            rooms[rack["hall"]].append(rack)
    devices = {name: [each for rack in own for each in inside.get(rack.get("name"), ())] for name, own in rooms.items()}
    about = {
        name: Room(len(own), draft.stated_kw(own, devices[name]), draft.rows_of(own, devices[name]))
        for name in sorted(rooms, key=natural)
        if (own := rooms[name])
    }
    if draft.has_floor:
        about = {name: room for name, room in about.items() if name in draft.listed_halls or _is_new(draft, name)}
        chosen = [name for name, room in about.items() if ask_is_hall(draft.asker, name, room, True)]
    else:
        described = [hall.get("name", "") for hall in (*draft.records("halls"), *draft.stored.get("halls", ()))]
        chosen = choose_halls(draft.asker, about, described)
    others = [name for name in about if name not in chosen]
    if guessed := [name for name in others if not draft.asker.is_answered(f"data_hall:{name}")]:
        draft.reading.warnings.append(
            f"These rooms were taken to be no data halls, and are left out: {listed(guessed)}."
        )
    draft.drop("racks", (rack for name in others for rack in rooms[name]))
    draft.drop("devices", (device for name in others for device in devices[name]))
    _withdraw_halls(draft, {*others} & {*draft.listed_halls})
    return [name for name in dict.fromkeys([*draft.listed_halls, *chosen]) if name not in others]


def _is_new(draft: Draft, hall: str) -> bool:
    """Beside a described floor, an unknown hall may be a slip. It is refused until the user says what it is."""
    key = f"data_hall:{hall}"
    if not draft.asker.is_answered(key):
        help = "The site has no floor there. With yes it is made from the list, and with no its racks are left out."
        draft.asker.ask_choice(key, f"{hall} is a new data hall", ("yes", "no"), "", help, topic=asking.HALLS)
    return draft.asker.is_answered(key)


def _withdraw_halls(draft: Draft, halls: set[str]) -> None:
    stored = draft.stored
    names = {rack["name"] for rack in stored.get("racks", ()) if rack["hall"] in halls}
    inside = racks.by_rack(stored.get("devices", ()) if names else ())
    runs = (run for run in stored.get("positions", ()) if run["hall"] in halls)
    draft.withdraw("devices", ((device["name"],) for name in names for device in inside.get(name, ())))
    draft.withdraw("racks", ((name,) for name in names))
    draft.withdraw("positions", map(TABLES["positions"].key_of, runs))
    draft.withdraw("power_nodes", ((name,) for hall in halls for name in budgets.source_names(hall)))
    draft.withdraw("cooling_zones", ((f"{hall} {medium}",) for hall in halls for medium in ("air", "liquid")))
    draft.withdraw("halls", ((hall,) for hall in halls))


def _ask_short_form(draft: Draft, halls: list[str]) -> None:
    asker, document = draft.asker, draft.document
    _reopen_budgets(draft, halls)
    own = {table: draft.records(table) + draft.stored.get(table, []) for table in ("power_nodes", "cooling_zones")}
    site = draft.contents() | {"halls": document["halls"], "positions": [dict(run) for run in document["positions"]]}
    budgets.add_budgets(asker, site, halls)
    ours = {name for hall in (*halls, *draft.listed_halls) for name in budgets.source_names(hall)}
    asker.accept("topology")
    has_own_tree = any(node.get("name") not in ours for node in own["power_nodes"])
    topology = None if has_own_tree else budgets.add_power(asker, site, halls)
    if not has_own_tree:
        _take_wiring(draft, site, "power_nodes", ours, ("feeds",), asker.is_changed("topology"))
    zones = {f"{hall} {medium}" for hall in halls for medium in ("air", "liquid")}
    is_recooled = any(asker.is_changed(f"liquid_kw:{hall}") for hall in halls)
    _take_wiring(draft, site, "cooling_zones", zones, ("air_zone", "liquid_zone"), is_recooled)
    positions.wire_like_neighbours(draft, halls)
    _warn_of_unwired(draft, halls)
    asker.accept(*scenario.KEYS)
    stated = document.get("scenario", {})
    if stated.get("builds") or draft.has_floor:
        return
    profile = scenario.add_scenario(asker, document, SCENARIO_NAME, topology)
    free = [run for run, _ in free_runs(site, list(map(_given, document["positions"])))]
    scenario.warn_if_nothing_fits(asker, profile, free)
    document["scenario"] |= stated
    if ANSWERS in draft.stored and not (stated or any(map(asker.is_changed, (*scenario.KEYS, "topology")))):
        del document["scenario"]  # It may have been edited since.
    elif draft.is_update:
        build = document["scenario"]["builds"][0]
        build |= {field: None for field in ("min_servers", "max_servers") if field not in build}


def _given(record: Record) -> Record:
    return {name: value for name, value in record.items() if value is not None}


def _reopen_budgets(draft: Draft, halls: list[str]) -> None:
    """A budget that the files state holds. A stored one is the default of its question."""
    records = draft.document.setdefault("halls", [])
    given = {hall.get("name"): hall for hall in records}
    for stored in (hall for hall in draft.stored.get("halls", ()) if hall["name"] in halls):
        hall = given.get(stored["name"]) or draft.add("halls", {"name": stored["name"]})
        hall.setdefault("assumed", stored.get("assumed"))
        for field in ("power_kw", "cooling_kw"):
            if hall.get(field) is None:
                forget(hall, field)
                if ANSWERS not in draft.stored:
                    hall[field] = stored.get(field)


def _take_wiring(
    draft: Draft, site: Record, table: str, ours: set[str], fields: tuple[str, ...], is_changed: bool
) -> None:
    """Takes over the nodes or zones that the form made. What is stored stays, unless an answer moved it."""
    made = {record["name"]: record for record in site.get(table, ())}
    stored = {record["name"]: record for record in draft.stored.get(table, ()) if record["name"] in ours}
    before = {hall["name"]: hall for hall in draft.stored.get("halls", ())}
    rebudgeted = any(
        hall.get(field) != before.get(hall.get("name"), {}).get(field)
        for hall in site["halls"]
        for field in ("power_kw", "cooling_kw")
    )
    is_rewired = made.keys() != stored.keys()
    for record in made.values():
        if is_rewired or rebudgeted or is_changed:
            draft.add(table, {"assumed": None} | record if record["name"] in stored else record)
    draft.withdraw(table, ((name,) for name in stored.keys() - made.keys()))
    for run, wired in zip(draft.records("positions"), site["positions"], strict=True):
        for field in fields:
            names = run.get(field) if isinstance(run.get(field), list) else [run.get(field)]
            if not run.get(field) or (is_rewired and ours.issuperset(names)):
                fresh = wired.get(field)
                is_made = made.keys() >= set(fresh if isinstance(fresh, list) else [fresh])
                if is_made or run.get(field):
                    run[field] = fresh if is_made else None


def _warn_of_unwired(draft: Draft, halls: list[str]) -> None:
    runs = [run for run in draft.records("positions") if run["hall"] in halls]
    for table, field, word in (
        ("power_nodes", "feeds", "feeds"),
        ("cooling_zones", "air_zone", "air zone"),
        ("pods", "pod", "pod"),
    ):
        gone = draft.reading.withdrawn.get(table, set())
        has_some = draft.records(table) or any((each["name"],) not in gone for each in draft.stored.get(table, ()))
        if has_some and (bare := sorted({run["hall"] for run in runs if not run.get(field)})):
            draft.reading.warnings.append(
                f"The list gave positions no {word} in {listed(bare)}. Until they have that, they take nothing."
            )
