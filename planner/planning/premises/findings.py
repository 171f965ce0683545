"""Each thing that a plan may rest on. A finding that decides the plan has a clause for the headline."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from inventory.sitefile.fields import Record
from inventory.sitefile.guesses import Guess, Topic, free_spans
from inventory.sitefile.notices import oversize, understated_kw
from inventory.sitefile.schema import TABLES
from optimizer.site.words import counted, listed
from planner.planning.premises.ground import POWER_KINDS, Ground, Key

NAMED = 3
WIRING = ("feeds", "air_zone", "liquid_zone")
ADD_FLOOR = (
    "To add floor, give the rows' lengths when you import, add positions under Edit floor, "
    "or list them in the site file's positions."
)


class Finding(NamedTuple):
    kind: str
    sentence: str
    clause: str = ""


def kw(amount: float) -> str:
    return f"{amount:,.3f}".rstrip("0").rstrip(".") + " kW"


def some(names: Iterable[str]) -> str:
    every = list(dict.fromkeys(names))
    return listed(every[:NAMED] + [f"{len(every) - NAMED:,} more"] * (len(every) > NAMED))


def _labels(ground: Ground, keys: set[Key]) -> list[str]:
    """The fullest first."""
    return [limit["label"] for key, limit in ground.limits.items() if key in keys]


def _verb(count: int, one: str, several: str) -> str:
    return one if count == 1 else several


def on_assumed_floor(ground: Ground, found: list[Guess]) -> list[Record]:
    """The new and moved racks on positions that are not known to exist."""
    unknown = {id(guess.record) for guess in found if guess.topic is Topic.FLOOR}
    return [rack for rack, run in ground.placed if id(run) in unknown]


def floor(ground: Ground, found: list[Guess], positions: int) -> Iterator[Finding]:
    if racks := on_assumed_floor(ground, found):
        gpus = sum(rack.get("gpus", 0) for rack in racks)
        sentence = (
            f"{counted(positions, 'position')} {_verb(positions, 'is', 'are')} assumed, and not known to exist. "
            f"The plan puts {counted(len(racks), 'rack')} with {counted(gpus, 'new GPU')} there. Check the floor."
        )
        stand = f"{counted(gpus, 'GPU')} stand" if gpus > 1 else "racks stand"
        yield Finding("floor", sentence, f"{stand} on floor that is not known to exist")
    elif positions:
        are = _verb(positions, "is", "are")
        yield Finding("floor", f"{counted(positions, 'position')} {are} assumed. The plan puts nothing there.")
    if not any(free_spans(ground.document, ground.document.get("positions", []))):
        yield Finding("no_floor", f"No free position is known. {ADD_FLOOR}", "no free position is known")


def loads(ground: Ground, total_kw: float) -> Iterator[Finding]:
    standing = ground.document.get("racks", ())
    if racks := [rack for rack in standing if "assumed_kw" in rack]:
        racks.sort(key=lambda rack: -rack["assumed_kw"])
        sentence = (
            f"{kw(total_kw)} of the existing {kw(sum(rack['power_kw'] for rack in standing))} is assumed, "
            f"in {counted(len(racks), 'rack')}: {some(rack['name'] for rack in racks)}."
        )
        keys = {key for key in _binding_above(ground, racks) if key[0] != "row_weight"}
        yield _carried("load", sentence, _labels(ground, keys), "guessed load")
    if racks := [rack for rack in standing if "assumed_kg" in rack]:
        keys = {key for key in _binding_above(ground, racks) if key[0] == "row_weight"}
        if keys:
            sentence = f"The weight of {counted(len(racks), 'existing rack')} is assumed, in whole or in part."
            yield _carried("weight", sentence, _labels(ground, keys), "guessed weight")


def _binding_above(ground: Ground, racks: list[Record]) -> set[Key]:
    return set[Key]().union(*map(ground.above_rack, racks)) & ground.binding


def _carried(kind: str, sentence: str, labels: list[str], what: str) -> Finding:
    if not labels:
        return Finding(kind, sentence)
    sentence += f" It counts against {some(labels)}, with little or no room left."
    return Finding(kind, sentence, f"{labels[0]} carries {what}")


def ratings(ground: Ground, found: list[Guess], count: int) -> Iterator[Finding]:
    if not count:
        return
    rated = [guess for guess in found if guess.limit]
    keys: set[Key] = {(guess.limit or "", guess.record["name"], None) for guess in rated if "name" in guess.record}
    of_runs = [guess for guess in rated if guess.table == "positions"]
    deciding = _labels(ground, keys & (ground.binding | _unbacked(ground, keys)))
    deciding += map(_label_of_run, _binding_on_runs(ground, of_runs))
    names = some([*_labels(ground, keys), *map(_label_of_run, of_runs)])
    sentence = f"{counted(count, 'rating')} {_verb(count, 'is', 'are')} assumed"
    sentence += f". The plan depends on {some(deciding)}." if deciding else f": {names}."
    yield Finding("ratings", sentence, f"the rating for {deciding[0]} is assumed" if deciding else "")


def _label_of_run(guess: Guess) -> str:
    table = TABLES["positions"]
    return f"the {table.by_name[guess.field].label.lower()} at {table.title_of(guess.record)}"


def _unbacked(ground: Ground, assumed: set[Key]) -> set[Key]:
    """Assumed power limits with no stated one beside them. However roomy, they are all that says that a rack fits."""
    found = set[Key]()
    for run in {id(run): run for _, run in ground.placed}.values():
        power = {key for key in ground.above(run) if key[0] in POWER_KINDS}
        found |= power if power <= assumed else set()
    return found


def _binding_on_runs(ground: Ground, of_runs: list[Guess]) -> Iterator[Guess]:
    """A position's own limit binds if it keeps a rack off, or would not let its rack take one more server."""
    on_run: dict[int, list[Record]] = {}
    for rack, run in ground.placed:
        on_run.setdefault(id(run), []).append(rack)
    refused = {id(ground.span_at(gap | {"number": gap["first"]})): gap["kind"] for gap in ground.plan["empty"]}
    for guess in of_runs:
        racks, refusal = on_run.get(id(guess.record), ()), refused.get(id(guess.record), "")
        if figure := {"max_kw": "power_kw", "max_kg": "weight_kg"}.get(guess.field):
            grown = (rack.get(figure, 0) * (1 + 1 / rack.get("servers", 1)) for rack in racks)
            binds = any(amount > guess.record[guess.field] for amount in grown)
            binds |= refusal == ("position_power" if guess.field == "max_kw" else "position_weight")
        else:
            binds = bool(racks) or refusal.startswith("cabinet")
        if binds:
            yield guess


def other_figures(ground: Ground, found: list[Guess]) -> Iterator[Finding]:
    others = [guess for guess in found if guess.topic is Topic.OTHER]
    counts = Counter((guess.table, guess.field) for guess in others)
    parts = [
        f"the {TABLES[table].by_name[field].label.lower()} of {_records(table, count)}"
        for (table, field), count in counts.items()
    ]
    wired = {id(guess.record) for guess in others if guess.table == "positions" and guess.field in WIRING}
    clause = "what the new racks are connected to is assumed" * any(id(run) in wired for _, run in ground.placed)
    if {id(guess.record) for guess in others if guess.field == "cabinet"} & {id(run) for _, run in ground.placed}:
        clause = "; ".join(filter(None, (clause, "cabinets that the plan fills only look empty")))
    if parts:
        yield Finding("other", f"Also assumed: {listed(parts)}.", clause)


def _records(table: str, count: int) -> str:
    return f"{counted(count, 'run')} of positions" if table == "positions" else counted(count, TABLES[table].label)


def no_power_limit(ground: Ground) -> Iterator[Finding]:
    if ground.document.get("power_nodes"):
        return
    halls = ground.named("halls")
    if bare := list(dict.fromkeys(r["hall"] for r in ground.plan["racks"] if "power_kw" not in halls[r["hall"]])):
        new_kw = sum(rack["power_kw"] for rack in ground.plan["racks"] if rack["hall"] in bare)
        sentence = (
            f"No power budget or power tree is given for {some(bare)}, so nothing shows that {kw(new_kw)} of new load "
            "can be supplied there."
        )
        where = "" if len(bare) == len(halls) else f" for {some(bare)}"
        yield Finding("no_power_limit", sentence, f"no power budget or power tree is given{where}")


def misfits(ground: Ground) -> Iterator[Finding]:
    halls, frames = ground.named("halls"), ground.named("rack_types")
    types = {build["name"]: build["rack_type"] for build in ground.scenario.get("builds", ())}
    existing = ground.named("racks") if ground.plan["moves"] else {}
    counts: Counter[tuple[str, str, float, float]] = Counter()
    for rack, run in ground.placed:
        name = existing[rack["rack"]].get("rack_type") if "rack" in rack else types.get(rack.get("build"))
        if name in frames:
            counts.update((name, *misfit) for misfit in oversize(frames[name], run, halls[rack["hall"]]))
    for (name, word, size, room), count in counts.items():
        sentence = (
            f"A rack of type {name} is {size:g} m {word} and does not fit a position of {room:g} m, yet the plan puts "
            f"{count:,} on such positions. Correct the positions' size, or choose another rack type."
        )
        yield Finding("misfit", sentence, f"a rack {size:g} m {word} does not fit its {room:g} m position")


def uncounted_loads(ground: Ground) -> Iterator[Finding]:
    """Load that the inventory tells of, and that some limit does not carry."""
    document, placed = ground.document, bool(ground.placed)
    if short := list(understated_kw(document)):
        missing: dict[Key, float] = {}
        for rack, amount in short:
            for key in ground.above_rack(rack):
                missing[key] = missing.get(key, 0) + amount
        decides = any(key[0] in POWER_KINDS and amount > ground.headroom(key) for key, amount in missing.items())
        sentence = (
            f"{counted(len(short), 'rack')} {_verb(len(short), 'states', 'state')} {kw(sum(n for _, n in short))} less "
            f"than the devices inside draw, and the lower figure is planned: {some(rack['name'] for rack, _ in short)}."
        )
        yield Finding(
            "understated", sentence, "existing racks state less than their devices draw" * (decides and placed)
        )
    racks = document.get("racks", ())
    unfed = [rack for rack in racks if "feeds" not in rack and "feeds" not in ground.span_at(rack)]
    unzoned = [rack for rack in racks if "air_zone" not in ground.span_at(rack)]
    for table, loose, lack in (("power_nodes", unfed, "feeds"), ("cooling_zones", unzoned, "an air zone")):
        if document.get(table) and (amount := sum(rack["power_kw"] for rack in loose)):
            clause = f"{kw(amount)} of existing load reaches no {TABLES[table].label}"
            sentence = f"{clause}, for want of {lack}, so there may be less room than is shown."
            yield Finding("unconnected", sentence, clause * placed)
    if any(kind.startswith("hall_") for kind, _, _ in ground.limits):
        held = (each.get("power_kw", 0) for each in document.get("reservations", ()) if "hall" not in each)
        if amount := sum(held):
            yield Finding("reserved", f"{kw(amount)} is reserved in no hall, so it counts against no hall's budget.")


def caveats(ground: Ground) -> Iterator[Finding]:
    if count := sum(node.get("phases") == 3 for node in ground.document.get("power_nodes", ())):
        sentence = (
            f"The three phases of {counted(count, 'circuit')} are taken to be balanced. "
            "An uneven load trips a breaker below its total."
        )
        yield Finding("phases", sentence)
    yield from (Finding("caveat", text) for text in ground.document.get("caveats", ()))
