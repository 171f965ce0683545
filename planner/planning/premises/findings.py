"""Each thing that a plan may rest on. One that decides the plan has a clause for the headline."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from inventory.sitefile.fields import Record
from inventory.sitefile.guesses import Guess, Topic, free_spans
from inventory.sitefile.notices import understated_kw
from inventory.sitefile.schema import TABLES
from inventory.sitefile.sizing import how_to_fit, oversize
from optimizer.site.amounts import AIR, AIRFLOW, COOLANT, LIQUID, POWER, WEIGHT
from optimizer.site.dates import first_day
from optimizer.site.kinds import POSITION_KINDS, SHARED_KINDS, PositionKind
from optimizer.site.problem import LimitKey
from optimizer.site.words import counted, first_few, listed
from planner.planning.circuits.phase_loads import overloaded_by_plan
from planner.planning.planned_site import Layout
from planner.planning.premises.evidence import Evidence, bearing
from planner.planning.records import by_name

NAMED = 3
WIRING = ("feeds", "air_zone", "liquid_zone")
ADD_FLOOR = (
    "To add floor, give the rows' lengths when you import, add positions under Edit floor, "
    "or list them in the site file's positions."
)


class Premise(NamedTuple):
    kind: str
    sentence: str
    clause: str = ""


def kw(amount: float) -> str:
    return f"{amount:,.3f}".rstrip("0").rstrip(".") + " kW"


def some(names: Iterable[str]) -> str:
    return first_few(list(dict.fromkeys(names)), NAMED)


def _labels(evidence: Evidence, keys: set[LimitKey]) -> list[str]:
    """The fullest first."""
    return [limit["label"] for key, limit in evidence.limits.items() if key in keys]


def _verb(count: int, one: str, several: str) -> str:
    return one if count == 1 else several


def on_assumed_floor(evidence: Evidence, found: list[Guess]) -> list[Record]:
    """The new and moved racks on positions that are not known to exist."""
    unknown = {id(guess.record) for guess in found if guess.topic is Topic.FLOOR}
    return [rack for rack, span in evidence.placed if id(span) in unknown]


def floor(evidence: Evidence, found: list[Guess], positions: int) -> Iterator[Premise]:
    if racks := on_assumed_floor(evidence, found):
        gpus = sum(rack.get("gpus", 0) for rack in racks)
        sentence = (
            f"{counted(positions, 'position')} {_verb(positions, 'is', 'are')} assumed, and not known to exist. "
            f"The plan puts {counted(len(racks), 'rack')} with {counted(gpus, 'new GPU')} there. Check the floor."
        )
        stand = f"{counted(gpus, 'GPU')} stand" if gpus > 1 else "racks stand"
        yield Premise("floor", sentence, f"{stand} on floor that is not known to exist")
    elif positions:
        are = _verb(positions, "is", "are")
        yield Premise("floor", f"{counted(positions, 'position')} {are} assumed. The plan puts nothing there.")
    if not any(free_spans(evidence.document, evidence.document.get("positions", []))):
        yield Premise("no_floor", f"No free position is known. {ADD_FLOOR}", "no free position is known")


def loads(evidence: Evidence, total_kw: float) -> Iterator[Premise]:
    standing = evidence.document.get("racks", ())
    if racks := [rack for rack in standing if "assumed_kw" in rack]:
        racks.sort(key=lambda rack: -rack["assumed_kw"])
        sentence = (
            f"{kw(total_kw)} of the existing {kw(sum(rack['power_kw'] for rack in standing))} is assumed, "
            f"in {counted(len(racks), 'rack')}: {some(rack['name'] for rack in racks)}."
        )
        keys = bearing(_binding_above(evidence, racks), POWER, AIR, LIQUID, AIRFLOW, COOLANT)
        yield _carried("load", sentence, _labels(evidence, keys), "guessed load")
    if racks := [rack for rack in standing if "assumed_kg" in rack]:
        keys = bearing(_binding_above(evidence, racks), WEIGHT)
        if keys:
            sentence = f"The weight of {counted(len(racks), 'existing rack')} is assumed, in whole or in part."
            yield _carried("weight", sentence, _labels(evidence, keys), "guessed weight")


def _binding_above(evidence: Evidence, racks: list[Record]) -> set[LimitKey]:
    return set[LimitKey]().union(*map(evidence.above_rack, racks)) & evidence.binding


def _carried(kind: str, sentence: str, labels: list[str], what: str) -> Premise:
    if not labels:
        return Premise(kind, sentence)
    sentence += f" It counts against {some(labels)}, with little or no room left."
    return Premise(kind, sentence, f"{labels[0]} carries {what}")


def ratings(evidence: Evidence, found: list[Guess], count: int) -> Iterator[Premise]:
    if not count:
        return
    rated = [guess for guess in found if guess.limit]
    keys = {LimitKey(guess.limit or "", guess.record["name"]) for guess in rated if "name" in guess.record}
    of_spans = [guess for guess in rated if guess.table == "positions"]
    deciding = _labels(evidence, keys & (evidence.binding | _unbacked(evidence, keys)))
    deciding += map(_label_of_span, _binding_on_spans(evidence, of_spans))
    names = some([*_labels(evidence, keys), *map(_label_of_span, of_spans)])
    sentence = f"{counted(count, 'rating')} {_verb(count, 'is', 'are')} assumed"
    sentence += f". The plan depends on {some(deciding)}." if deciding else f": {names}."
    yield Premise("ratings", sentence, f"the rating for {deciding[0]} is assumed" if deciding else "")


def _label_of_span(guess: Guess) -> str:
    table = TABLES["positions"]
    return f"the {table.by_name[guess.field].label.lower()} at {table.title_of(guess.record)}"


def _unbacked(evidence: Evidence, assumed: set[LimitKey]) -> set[LimitKey]:
    """Assumed power limits with no stated one beside them. Even with room to spare, nothing else shows a rack fits."""
    found = set[LimitKey]()
    for hookup in evidence.used_hookups:
        power = bearing(evidence.above(hookup), POWER)
        found |= power if power <= assumed else set()
    return found


def _binding_on_spans(evidence: Evidence, of_spans: list[Guess]) -> Iterator[Guess]:
    """A position's own limit binds if it keeps a rack off, or would not let its rack take one more server."""
    on_span: dict[int, list[Record]] = {}
    for rack, span in evidence.placed:
        on_span.setdefault(id(span), []).append(rack)
    refused = {id(evidence.span_at(gap | {"number": gap["first"]})): gap["kind"] for gap in evidence.plan["empty"]}
    for guess in of_spans:
        racks, refusal = on_span.get(id(guess.record), ()), refused.get(id(guess.record), "")
        if kind := next((kind for kind in POSITION_KINDS.values() if kind.field == guess.field), None):
            grown = (_on_position(rack, kind) * (1 + 1 / rack.get("servers", 1)) for rack in racks)
            binds = refusal == kind.name or any(amount > guess.record[guess.field] for amount in grown)
        else:
            binds = bool(racks) or refusal == "cabinet"
        if binds:
            yield guess


def _on_position(rack: Record, kind: PositionKind) -> float:
    power = rack.get("power_kw", 0)
    amounts = {"power_kw": rack.get("peak_kw", power), "air_kw": power - rack.get("liquid_kw", 0)}
    amount: float = (rack | amounts).get(kind.rack_field, 0)
    return amount / rack.get("width_positions", 1) if kind.spreads else amount


def other_figures(evidence: Evidence, found: list[Guess]) -> Iterator[Premise]:
    others = [guess for guess in found if guess.topic is Topic.OTHER]
    counts = Counter((guess.table, guess.field) for guess in others)
    parts = [
        f"that {counted(count, 'cabinet')} {_verb(count, 'is', 'are')} empty"
        if field == "cabinet"
        else f"the {TABLES[table].by_name[field].label.lower()} of {_records(table, count)}"
        for (table, field), count in counts.items()
    ]
    wired = {id(guess.record) for guess in others if guess.table == "positions" and guess.field in WIRING}
    filled = {id(span) for _, span in evidence.placed}
    clause = "what the new racks are connected to is assumed" * bool(wired & filled)
    if {id(guess.record) for guess in others if guess.field == "cabinet"} & filled:
        clause = "; ".join(filter(None, (clause, "cabinets that the plan fills only look empty")))
    if parts:
        yield Premise("other", f"Also assumed: {listed(parts)}.", clause)


def _records(table: str, count: int) -> str:
    return f"{counted(count, 'run')} of positions" if table == "positions" else counted(count, TABLES[table].label)


def no_power_limit(evidence: Evidence) -> Iterator[Premise]:
    if evidence.document.get("power_nodes"):
        return
    halls = by_name(evidence.document, "halls")
    if bare := list(dict.fromkeys(r["hall"] for r in evidence.plan["racks"] if "power_kw" not in halls[r["hall"]])):
        new_kw = sum(rack["power_kw"] for rack in evidence.plan["racks"] if rack["hall"] in bare)
        sentence = (
            f"No power budget or power tree is given for {some(bare)}, so nothing shows that {kw(new_kw)} of new load "
            "can be supplied there."
        )
        where = "" if len(bare) == len(halls) else f" for {some(bare)}"
        yield Premise("no_power_limit", sentence, f"no power budget or power tree is given{where}")


def misfits(evidence: Evidence) -> Iterator[Premise]:
    halls, frames = by_name(evidence.document, "halls"), by_name(evidence.document, "rack_types")
    types = {build["name"]: build["rack_type"] for build in evidence.layout.scenario.get("builds", ())}
    existing = by_name(evidence.document, "racks") if evidence.plan["moves"] else {}
    counts: Counter[tuple[str, str, float, float]] = Counter()
    for rack, span in evidence.placed:
        name = existing[rack["rack"]].get("rack_type") if "rack" in rack else types.get(rack.get("build"))
        if name in frames:
            own = existing[rack["rack"]] if "rack" in rack else rack
            frame = frames[name] | {"width_positions": own.get("width_positions", 1)}
            counts.update((name, *misfit) for misfit in oversize(frame, span, halls[rack["hall"]]))
    for (name, word, size, room), count in counts.items():
        sentence = (
            f"A rack of type {name} is {size:g} m {word} and does not fit a position of {room:g} m, yet the plan puts "
            f"{count:,} on such positions. {how_to_fit(frames[name], word, size, room)}"
        )
        yield Premise("misfit", sentence, f"a rack {size:g} m {word} does not fit its {room:g} m position")


def uneven_phases(evidence: Evidence) -> Iterator[Premise]:
    document, plan = evidence.document, evidence.plan
    has_supplies = any(profile.get("power_supplies") for profile in document.get("server_profiles", ()))
    may_be_uneven = has_supplies and evidence.layout.site.problem.circuits and not plan.get("faults")
    if may_be_uneven and (found := overloaded_by_plan(Layout(document, plan))):
        yield Premise("phases", *found)


def uncounted_loads(evidence: Evidence) -> Iterator[Premise]:
    """Load that the inventory tells of, and that some limit does not carry."""
    document, placed = evidence.document, bool(evidence.placed)
    if short := list(understated_kw(document)):
        missing: dict[LimitKey, float] = {}
        for rack, amount in short:
            for key in evidence.above_rack(rack):
                missing[key] = missing.get(key, 0) + amount
        decides = any(missing[key] > evidence.headroom(key) for key in bearing(set(missing), POWER))
        sentence = (
            f"{counted(len(short), 'rack')} {_verb(len(short), 'states', 'state')} {kw(sum(n for _, n in short))} less "
            f"than the devices inside draw, and the lower figure is planned: {some(rack['name'] for rack, _ in short)}."
        )
        yield Premise(
            "understated", sentence, "existing racks state less than their devices draw" * (decides and placed)
        )
    racks = [rack for rack in document.get("racks", ()) if rack.get("retire_on", "never") > first_day(document)]
    unfed = [rack for rack in racks if "feeds" not in rack and "feeds" not in evidence.span_at(rack)]
    unzoned = [rack for rack in racks if "air_zone" not in evidence.span_at(rack)]
    for table, loose, lack in (("power_nodes", unfed, "feeds"), ("cooling_zones", unzoned, "an air zone")):
        if document.get(table) and (amount := sum(rack["power_kw"] for rack in loose)):
            clause = f"{kw(amount)} of existing load reaches no {TABLES[table].label}"
            sentence = f"{clause}, for want of {lack}, so there may be less room than is shown."
            yield Premise("unconnected", sentence, clause * placed)
    if any(SHARED_KINDS[key.kind].table == "halls" for key in evidence.limits):
        held = (each.get("power_kw", 0) for each in document.get("reservations", ()) if "hall" not in each)
        if amount := sum(held):
            yield Premise("reserved", f"{kw(amount)} is reserved in no hall, so it counts against no hall's budget.")


def caveats(evidence: Evidence) -> Iterator[Premise]:
    if count := sum(node.get("phases") == 3 for node in evidence.document.get("power_nodes", ())):
        sentence = (
            f"The three phases of {counted(count, 'circuit')} are taken to be balanced. "
            "An uneven load trips a breaker below its total."
        )
        yield Premise("phases", sentence)
    yield from (Premise("caveat", text) for text in evidence.document.get("caveats", ()))
