"""Sites whose only best plan is known, so that a test can name its positions."""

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
