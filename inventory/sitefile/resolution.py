"""Works out every figure that planning needs, so that the optimizer knows nothing of circuits, devices or obstacles."""

import itertools
from collections.abc import Iterator
from decimal import Decimal

from inventory.sitefile.devices import Contents
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.geometry import obstructed_places
from inventory.sitefile.overrides import with_overrides, without_retired
from inventory.sitefile.positions import limits_weight, numbers_of, with_span
from inventory.sitefile.problems import Findings, InputProblem, problem_at
from inventory.sitefile.provenance import assumed_of
from inventory.sitefile.ratings import decimal, node_capacity_kw, zone_capacity_kw
from inventory.sitefile.schema import DEVICES, RACKS, SCENARIO
from inventory.sitefile.sizing import with_widths
from inventory.sitefile.values import whole_if_can


def resolve(document: Document) -> Document:
    """The planning document. It shares with `document` the records that it leaves unchanged."""
    contents = Contents(document)
    findings = Findings()
    findings.extend(unknown_figures(document, contents))
    findings.raise_any()
    document = with_widths(without_retired(document))
    tables = {
        "power_nodes": [node | {"capacity_kw": node_capacity_kw(node)} for node in document.get("power_nodes", ())],
        "cooling_zones": [zone | {"capacity_kw": zone_capacity_kw(zone)} for zone in document.get("cooling_zones", ())],
        "racks": [_on_basis(document, _resolved_rack(document, contents, rack)) for rack in document.get("racks", ())],
        "positions": _block_obstructed(document) if "obstacles" in document else [],
    }
    return with_overrides(document | {name: records for name, records in tables.items() if records})


def unknown_draws(document: Document) -> list[str]:
    """The devices whose draw is needed and not known, whether or not the site gives a default for them."""
    contents = Contents(document)
    racks = (rack for rack in document.get("racks", ()) if "power_kw" not in rack)
    return [device["name"] for rack in racks for device in contents.unknown(rack, "power_watts")]


def unknown_figures(document: Document, contents: Contents) -> Iterator[InputProblem]:
    """What must be given before the site can be planned."""
    needs = [("power_kw", "power_watts", "default_device_watts", "draw")]
    if weighed := limits_weight(document):
        needs.append(("weight_kg", "weight_kg", "default_device_kg", "weight"))
    index_of = {device["name"]: index for index, device in enumerate(document.get("devices", ()))}
    for index, rack in enumerate(document.get("racks", ())):
        if rack.get("power_kw") == 0 and contents.total(rack, "power_watts"):
            message = "It is 0, but the rack's devices draw power."
            yield problem_at(RACKS, index, rack, "power_kw", message, "Leave it out to plan for the devices.")
        if weighed and "weight_kg" not in rack and contents.cabinet_kg(rack) is None:
            message = "The empty cabinet's weight is unknown, and the site has a weight limit."
            yield problem_at(RACKS, index, rack, "cabinet_kg", message, "Give cabinet_kg, a rack_type or weight_kg.")
        for rack_field, field, default, word in needs:
            if rack_field in rack or default in document:
                continue
            remedy = f"Give {field} on the device or its type, {rack_field} on its rack, or the site's {default}."
            for device in contents.unknown(rack, field):
                yield problem_at(DEVICES, index_of[device["name"]], device, field, f"Its {word} is unknown.", remedy)


def _resolved_rack(document: Document, contents: Contents, rack: Record) -> Record:
    """`assumed_kw` and `assumed_kg` are the parts of its figures that are guesses, if any are."""
    marked = assumed_of(rack)
    shares = {"assumed_kw": "power_kw", "assumed_kg": "weight_kg"}
    if guessed := {share: rack[field] for share, field in shares.items() if field in marked and field in rack}:
        rack = rack | guessed
    if rack["name"] not in contents.mounted:
        return rack
    default_watts = document.get("default_device_watts", 0)
    derived = _heat(contents, rack, default_watts)
    cabinet, default_kg = contents.cabinet_kg(rack), document.get("default_device_kg")
    if cabinet is not None and (default_kg is not None or not contents.unknown(rack, "weight_kg")):
        derived["weight_kg"] = _number(decimal(cabinet) + contents.total(rack, "weight_kg", default_kg or 0))
        if "weight_kg" not in rack and (kg := contents.guessed(rack, "weight_kg", default_kg or 0)):
            derived["assumed_kg"] = _number(kg)
    if "power_kw" not in rack and (watts := contents.guessed(rack, "power_watts", default_watts)):
        derived["assumed_kw"] = _number(watts / 1000)
    if gpus := contents.total(rack, "gpus"):
        derived["gpus"] = int(gpus)
    feeds_needed = max(contents.figure(device, "feeds_needed") or 1 for device in contents.mounted[rack["name"]])
    if feeds_needed > 1:
        derived["feeds_needed"] = feeds_needed
    return rack | {name: value for name, value in derived.items() if name not in rack}


def _on_basis(document: Document, rack: Record) -> Record:
    """On the measured basis `power_kw` becomes what the rack counts as, and `stated_kw` keeps its own figure."""
    scenario = document.get("scenario", {})
    if scenario.get("existing_load") != "measured" or "measured_kw" not in rack:
        return rack
    measured = decimal(rack["measured_kw"])
    padded = min(decimal(rack["power_kw"]), measured * decimal(SCENARIO.value(scenario, "measured_factor")))
    unguessed = {name: value for name, value in rack.items() if name != "assumed_kw"}
    return unguessed | {"power_kw": _number(max(measured, padded)), "stated_kw": rack["power_kw"]}


def _heat(contents: Contents, rack: Record, default_watts: float) -> Record:
    """A rack type's overhead is left out: in an existing rack, the switch is one of the devices."""
    watts = liquid_watts = Decimal(0)
    for device, amount in contents.amounts(rack, "power_watts", default_watts):
        watts += amount
        liquid_watts += amount * decimal(contents.figure(device, "liquid_share") or 0)
    figures = {"power_kw": _number(watts / 1000)}
    if liquid_watts:
        # Where the rack states more than its devices account for, the rest is taken to heat the air.
        figures["liquid_share"] = _number(liquid_watts / max(watts, decimal(rack.get("power_kw", 0)) * 1000))
    return figures


def _number(amount: Decimal) -> float:
    return whole_if_can(float(amount))


def _block_obstructed(document: Document) -> list[Record]:
    obstructed = obstructed_places(document)
    obstructed -= {(rack["hall"], rack["row"], rack["number"]) for rack in document.get("racks", ())}
    spans = []
    for span in document.get("positions", ()):
        flags = [(span["hall"], span["row"], number) in obstructed for number in numbers_of(span)]
        if not any(flags):
            spans.append(span)
            continue
        first = span["first"]
        for blocked, group in itertools.groupby(flags):
            last = first + len(list(group)) - 1
            spans.append(with_span(span, first, last) | ({"blocked": True} if blocked else {}))
            first = last + 1
    return spans
