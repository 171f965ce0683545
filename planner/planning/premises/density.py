"""Dense racks on a floor of which nobody has said how much heat its air can take from one place."""

from collections.abc import Iterator

from optimizer.placing.floor import DENSE_AIR_KW, limits_air
from optimizer.site.amounts import as_float
from optimizer.site.problem import Place
from optimizer.site.words import counted
from planner.planning.naming import place_of
from planner.planning.premises.evidence import Evidence
from planner.planning.premises.findings import Premise, kw

REMEDY = "Give the positions an air limit, or the hall a limit for the air of neighbours, and plan again."


def dense_racks(evidence: Evidence) -> Iterator[Premise]:
    site = evidence.layout.site
    # For each position of a dense rack, the rack's place and its heat to air.
    dense: dict[Place, tuple[Place, float]] = {}
    racks = [(rack.place, rack.needs.width, as_float(rack.load.air)) for rack in (*site.staying, *site.arriving)]
    racks += [
        (Place(*place_of(rack)), rack.get("width_positions", 1), rack["power_kw"] - rack["liquid_kw"])
        for rack in evidence.plan["racks"]
    ]
    for place, width, air_kw in racks:
        if air_kw > DENSE_AIR_KW * width:
            dense |= dict.fromkeys(place.onward(width), (place, air_kw))
    arriving = (Place(*place_of(rack)) for rack, _ in evidence.placed)
    unlimited = {at: dense[at][1] for at in arriving if at in dense and not limits_air(site.problem.positions[at])}
    together = dict.fromkeys(
        rack
        for (hall, row, number), (rack, _) in dense.items()
        for step in (-1, 1)
        if rack in unlimited and dense.get(Place(hall, row, number + step), (rack,))[0] != rack
    )
    if together:
        most = kw(round(max(unlimited[rack] for rack in together), 1))
        sentence = (
            f"The plan puts {counted(len(together), 'rack')} with up to {most} of heat to air beside another dense "
            f"rack, first at {next(iter(together))}, and no air limit is given there. {REMEDY}"
        )
        yield Premise("dense", sentence, f"racks with up to {most} to air stand side by side, with no air limit given")
