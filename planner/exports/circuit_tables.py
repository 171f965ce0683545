"""The electrician's sheets: every cord, how to plug each PDU, and the phases of each circuit."""

from functools import cache

from inventory.sitefile.catalogue import display_name
from optimizer.site.words import counted, listed
from planner.exports.table import AMOUNT, PLAIN, Row, Table, numbers, text, without_unused
from planner.planning.circuits.cords import Loading, cords_of
from planner.planning.circuits.phase_loads import overloaded_by_plan, phase_loads
from planner.planning.planned_site import Layout, Rack, Status

LINES = ("L1", "L2", "L3")
PAIRS = ("L1-L2", "L2-L3", "L3-L1")


def circuit_schedule(layout: Layout) -> Table:
    columns = [
        *text("Rack", "Cord", "Source", "Transfer switch", "Supply"),
        *numbers(PLAIN, "Breaker (A)"),
        *text("Plug", "PDU or shelf"),
        *numbers(AMOUNT, "Normal (kW)", "Normal (A)"),
        *text("Worst failure"),
        *numbers(AMOUNT, "In failure (kW)", "In failure (A)", "May carry (A)"),
        *text("Phase plan", "Note"),
    ]
    power, codes = layout.site.problem.power, _codes(layout)
    switches = {
        feed: ", ".join(f"{node}, to {power.alternates[node]}" for node in path if node in power.alternates)
        for feed, path in power.paths.items()
    }
    figures = cache(_figures)
    rows: list[Row] = []
    for place, cords in cords_of(layout).items():
        rack = layout.racks[place]
        for cord in cords:
            feed, loading = cord.share.feed, cord.loading
            before, after = figures(loading)
            source = rack.name, cord.label, feed, switches.get(feed or "") or None
            rows.append((*source, *before, cord.share.failed, *after, codes.get(loading), _note(rack, loading)))
    return without_unused(Table(columns, rows, "No rack arrives."), "Transfer switch", "Phase plan")


def _figures(loading: Loading) -> tuple[Row, Row]:
    """The cells before the worst failure's name, and those after it. Amps are those of the fullest phase."""
    mains, pdu = loading.kit.mains, loading.kit.pdu
    normal, failing = (
        (_rounded(loading.kw(in_failure=each)), _rounded(max(loading.amps(in_failure=each), default=None)))
        for each in (False, True)
    )
    supply = f"{mains}, PF {loading.power_factor:g}" if mains else None
    hardware = (pdu.plug, display_name(pdu.name)) if pdu else (None, None)
    return (supply, loading.breaker, *hardware, *normal), (*failing, _rounded(loading.limit(in_failure=True)))


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(figure, 3)


def _note(rack: Rack, loading: Loading) -> str | None:
    kit = loading.kit
    if kit.mains is None:
        return "No voltage is given: this is the whole feed"
    if loading.is_over:
        return "OVER ITS RATING on its fullest phase"
    if kit.pdu is None:
        return "No known PDU suits: this is the whole feed"
    if rack.status is Status.MOVED:
        return "Moved: check against its own PDUs"
    return None if kit.is_named else "PDU chosen by Hallplan"


def _codes(layout: Layout) -> dict[Loading, str]:
    """P1, P2 and so on, for the cords that have single-phase supplies."""
    loadings = dict.fromkeys(cord.loading for cords in cords_of(layout).values() for cord in cords)
    plans: dict[tuple[Row, ...], str] = {}
    return {each: plans.setdefault(_plan(each), f"P{len(plans) + 1}") for each in loadings if each.plugs}


def _plan(loading: Loading) -> tuple[Row, ...]:
    """A line for each phase. The amps are those of a line, which on two-line outlets has two groups of them."""
    mains, pdu, rows = loading.kit.mains, loading.kit.pdu, []
    for phase, amps in enumerate(zip(loading.amps(in_failure=False), loading.amps(in_failure=True), strict=True)):
        outlets = "Any" if mains and mains.phases == 1 else (PAIRS if mains and mains.is_delta else LINES)[phase]
        servers = ", ".join(f"s{server:02d}" for server, on in loading.plugs if on == phase) or None
        figures = map(_rounded, (*amps, loading.limit(in_failure=True)))
        rows.append((pdu and display_name(pdu.name), outlets, servers, LINES[phase], *figures))
    return tuple(rows)


def phase_plans(layout: Layout) -> Table:
    columns = [
        *text("Phase plan", "PDU", "Outlets on", "One supply each of servers", "Line"),
        *numbers(AMOUNT, "Normal (A)", "In failure (A)", "May carry (A)"),
    ]
    examples = {code: loading for loading, code in _codes(layout).items()}
    return Table(columns, [(code, *row) for code, loading in examples.items() for row in _plan(loading)])


def circuit_phases(layout: Layout) -> Table:
    columns = [
        *text("Circuit", "Supply"),
        *numbers(PLAIN, "Breaker (A)"),
        *numbers(AMOUNT, *(f"{line} (A)" for line in LINES), "May carry (A)"),
        *text("Worst failure"),
        *numbers(AMOUNT, *(f"{line} in failure (A)" for line in LINES), "May carry in failure (A)"),
        *text("Note"),
    ]
    rows = [
        (
            load.node,
            str(load.mains),
            load.mains.amps,
            *map(_rounded, (*load.amps, load.limit)),
            load.failed,
            *map(_rounded, (*load.amps_in_failure, load.limit_in_failure)),
            ("OVER ITS RATING: see Summary" if load.gains_load else "Over its rating today") if load.is_over else None,
        )
        for load in phase_loads(layout)
    ]
    return Table(columns, rows)


def circuit_remarks(layout: Layout) -> list[str]:
    """What the electrician must know before trusting the circuit schedule."""
    cords, found = cords_of(layout), []
    if over := overloaded_by_plan(layout):
        found.append(f"Do not build this yet. {over[0]}")
    kits = {place: [cord.loading.kit for cord in each] for place, each in cords.items()}

    def racks(count: int) -> str:
        return counted(count, "rack")

    if count := sum(any(kit.mains is None for kit in each) for each in kits.values()):
        found.append(
            f"No voltage is given for {racks(count)}, so there are no amps, breakers or PDUs for them. Give the site "
            "its voltage at the racks (rack_volts), or each feed its volts and phases."
        )
    if count := sum(any(kit.mains and not kit.pdu for kit in each) for each in kits.values()):
        found.append(f"No known PDU takes the voltage and load of {racks(count)}. Add one to the site's rack PDUs.")
    if count := sum(any(kit.pdu and not kit.is_named for kit in each) for each in kits.values()):
        found.append(
            f"Hallplan chose the smallest PDU or power shelf that carries each of {racks(count)}. To use your own, "
            "name it on the rack type."
        )
    builds = (layout.racks[place].build for place, each in kits.items() if each[0].pdu and not each[0].pdu.shelf)
    if names := sorted({build.profile["name"] for build in builds if build and "power_supplies" not in build.profile}):
        found.append(
            f"The power supplies of {listed(names)} are not counted (power_supplies). Phases are taken to be "
            "balanced, or with a named PDU to have one supply of each server on each feed."
        )
    if cords and not layout.site.problem.power:
        found.append("The site has no power nodes, so each rack is taken to get one more feed than it needs.")
    if cords:
        found.append("Circuits are at peak draw, with no margin. Amps in the schedule are those of the fullest phase.")
    return found
