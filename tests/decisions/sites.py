"""Sites whose only best plan is known, so that a test can name its positions."""

from tests.optimizer.sites import paper_site
from tests.runs import samples


def at(number, hall="North"):
    return {"hall": hall, "row": "A", "number": number}


def pinned_site(**scenario):
    """The paper site, full: three servers on North / A / 2 and two on 3. South takes 5 kW, so no server."""
    pins = [at(2) | {"build": "b", "servers": 3}, at(3) | {"build": "b", "servers": 2}]
    return samples.site(pins=pins, **scenario)


def site_with_a_move():
    """Two servers fit North once its rack has moved to South, which is too weak for a server."""
    return samples.site(max_moves=1) | {
        "halls": [{"name": "North", "power_kw": 25}, {"name": "South", "power_kw": 9}],
        "positions": [
            {"hall": "North", "row": "A", "first": 1, "feeds": ["UPS A", "UPS B"], "max_kw": 9},
            {"hall": "North", "row": "A", "first": 2, "feeds": ["UPS A", "UPS B"]},
            {"hall": "South", "row": "A", "first": 1, "feeds": ["UPS A", "UPS B"]},
        ],
        "racks": [{"name": "old", **at(1), "power_kw": 9, "movable": True, "feeds": ["UPS A"]}],
    }


def bigger_ups(kw=90):
    return [{"name": node, "limit": "node_capacity_kw", "power_node": node, "value": kw} for node in ("UPS A", "UPS B")]


def lineup_site(**scenario):
    """A row of nine. Lineup L takes four positions, two for its wide GPU rack, and stands pinned on 1 to 4."""
    slots = [{"build": "b", "servers": 2}, {"support": "net", "count": 2}]
    return {"format": 2} | paper_site(
        run={"last": 9},
        frame={"width_positions": 2},
        build={"supply": 2},
        scenario={
            "support": [{"name": "net", "power_kw": 2}],
            "lineup_slots": [{"lineup": "L", "slot": n, **slot} for n, slot in enumerate(slots, 1)],
            "pins": [at(1, "H") | {"lineup": "L"}],
        }
        | scenario,
    )
