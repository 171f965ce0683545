"""What a valid site's owner should still know: load that reaches no limit, and figures that planning will ask for."""

import itertools
from collections.abc import Iterator

from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.devices import Contents
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.geometry import obstructed_places
from inventory.sitefile.positions import SpanIndex
from inventory.sitefile.problems import InputProblem, problem_at
from inventory.sitefile.ratings import decimal
from inventory.sitefile.resolution import unknown_draws, unknown_figures
from inventory.sitefile.schema import BUILDS, RACKS, RESERVATIONS, ROWS, SERVER_PROFILES, records_of
from inventory.sitefile.sizing import how_to_fit, oversize, widened

MOST_OF_A_KIND = 100


def notices(document: Document) -> list[InputProblem]:
    contents, spans = Contents(document), SpanIndex(document.get("positions", ()))
    kinds = (
        unknown_figures(document, contents),
        _assumed_draws(document),
        _unattached_racks(document, spans),
        _racks_beyond_their_figures(document, contents),
        _racks_on_obstacles(document),
        _builds_larger_than_positions(document),
        _servers_without_their_curve(document),
        _rows_without_positions(document, spans),
        _reservations_outside_halls(document),
    )
    return [notice for kind in kinds for notice in _first_few(kind)]


def understated_kw(document: Document) -> Iterator[tuple[Record, float]]:
    """The racks that state less than their devices draw, and by how much."""
    contents = Contents(document)
    for rack in document.get("racks", ()):
        if "power_kw" in rack and rack["name"] in contents.mounted:
            short = round(float(contents.total(rack, "power_watts") / 1000) - rack["power_kw"], 6)
            if short > 0:
                yield rack, short


def _first_few(kind: Iterator[InputProblem]) -> Iterator[InputProblem]:
    yield from itertools.islice(kind, MOST_OF_A_KIND)
    if more := sum(1 for _ in kind):
        yield InputProblem(message=f"There are {more:,} more like the last.")


def _assumed_draws(document: Document) -> Iterator[InputProblem]:
    if "default_device_watts" in document:
        message = f"Its draw is unknown, so the site's default of {document['default_device_watts']} W is planned."
        for name in unknown_draws(document):
            yield InputProblem(table="devices", record=name, field="power_watts", message=message)


def _unattached_racks(document: Document, spans: SpanIndex) -> Iterator[InputProblem]:
    for index, rack in enumerate(document.get("racks", ())):
        span = spans.find(rack["hall"], rack["row"], rack["number"]) or {}
        if "power_nodes" in document and "feeds" not in rack and "feeds" not in span:
            message = "It has no feeds, so its load reaches no power node."
            yield problem_at(RACKS, index, rack, "feeds", message, "Give feeds to the rack or its position.")
        if "cooling_zones" in document and "air_zone" not in span:
            message = "Its position has no air_zone, so its heat reaches no cooling zone."
            yield problem_at(RACKS, index, rack, None, message, "Give its run of positions an air_zone.")


def _racks_beyond_their_figures(document: Document, contents: Contents) -> Iterator[InputProblem]:
    for index, rack in enumerate(document.get("racks", ())):
        if rack["name"] not in contents.mounted:
            continue
        if "power_kw" in rack and (kw := contents.total(rack, "power_watts") / 1000) > decimal(rack["power_kw"]):
            message = f"Its devices draw {kw:,} kW, but the lower figure that it states is planned."
            yield problem_at(RACKS, index, rack, "power_kw", message, "Leave it out to plan for the devices.")
        rating = contents.frame(rack).get("max_payload_kg")
        if rating is not None and (kg := contents.total(rack, "weight_kg")) > decimal(rating):
            message = f"Its devices weigh {kg:,} kg, above its type's payload rating of {rating:,} kg."
            yield problem_at(RACKS, index, rack, "rack_type", message)


def _racks_on_obstacles(document: Document) -> Iterator[InputProblem]:
    obstructed = obstructed_places(document)
    for index, rack in enumerate(document.get("racks", ())):
        if (rack["hall"], rack["row"], rack["number"]) in obstructed:
            yield problem_at(RACKS, index, rack, "number", "An obstacle overlaps it.", "Check the coordinates.")


def _builds_larger_than_positions(document: Document) -> Iterator[InputProblem]:
    halls = {hall["name"]: hall for hall in document.get("halls", ())}
    frames = {frame["name"]: frame for frame in document.get("rack_types", ())}
    usable = [span for span in document.get("positions", ()) if not span.get("blocked")]
    sized = {(span["hall"], span.get("width_m"), span.get("depth_m")): span for span in usable}.values()
    widths = widened(document)
    for index, build in enumerate(records_of(document, "builds")):
        frame = frames[build["rack_type"]]
        if width := widths.get(frame["name"]):
            message = f"Its racks are {frame['width_m']} m wide, so plans give each {width} positions."
            remedy = f"Set the rack type's width_positions to {width}, or correct the positions' width."
            yield problem_at(BUILDS, index, build, "rack_type", message, remedy)
            frame = frame | {"width_positions": width}
        found = sorted(misfit for span in sized for misfit in oversize(frame, span, halls[span["hall"]]))
        for _, (tightest, *_) in itertools.groupby(found, lambda misfit: misfit[0]):
            word, size, room = tightest
            message = f"Its racks are {size} m {word}, and plans may put them on positions of {room:g} m."
            yield problem_at(BUILDS, index, build, "rack_type", message, how_to_fit(frame, *tightest))


def _servers_without_their_curve(document: Document) -> Iterator[InputProblem]:
    """A copy that was made before the site had a supply temperature lacks it, and is never changed unasked."""
    if any("supply_c" in zone for zone in document.get("cooling_zones", ())):
        for index, profile in enumerate(document.get("server_profiles", ())):
            curve = CATALOGUE["server_profiles"].get(profile["name"], {}).get("coolant_curve")
            if curve and "coolant_curve" not in profile:
                message = "It has no coolant curve, so it is planned at 1.5 L/min for each kW, however warm the supply."
                remedy = f"The catalogue's is {'|'.join(f'{celsius}:{lpm}' for celsius, lpm in curve)}."
                yield problem_at(SERVER_PROFILES, index, profile, "coolant_curve", message, remedy)


def _rows_without_positions(document: Document, spans: SpanIndex) -> Iterator[InputProblem]:
    for index, row in enumerate(document.get("rows", ())):
        if (row["hall"], row["name"]) not in spans.rows:
            yield problem_at(ROWS, index, row, "name", "No positions are in this row.", "Check its name.")


def _reservations_outside_halls(document: Document) -> Iterator[InputProblem]:
    if any("power_kw" in hall or "cooling_kw" in hall for hall in document.get("halls", ())):
        for index, held in enumerate(document.get("reservations", ())):
            if "hall" not in held:
                message = "It names no hall, so it counts against no hall's budget."
                yield problem_at(RESERVATIONS, index, held, "hall", message, "Give the hall if its load is in one.")
