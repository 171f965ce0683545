"""A roadmap that can be planned on paper.

A rack holds one server of 8 GPUs and 10 kW, and costs 1,100. The hall has 20 kW, and 40 kW from the second period. The
third may buy 20 kW more for 500. So 16, 32 and 48 GPUs stand, where 16, 32 and 64 are wanted. Each period has 73 days.
"""

STARTS = "2999-01-01", "2999-03-15", "2999-05-27"
UPGRADE = {"name": "feed", "limit": "hall_power_kw", "hall": "H", "adds": 20, "price": 500, "ready_on": STARTS[2]}


def roadmap(**scenario):
    server = {"name": "S", "gpus": 8, "gpu_watts": 1000, "other_watts": 2000, "height_u": 8, "weight_kg": 90}
    return {
        "format": 2,
        "site": "Paper roadmap",
        "halls": [{"name": "H", "power_kw": 20}],
        "positions": [{"hall": "H", "row": "A", "first": 1, "last": 10}],
        "server_profiles": [server | {"price": 1000}],
        "rack_types": [{"name": "R", "height_u": 8, "price": 100}],
        "capacity_changes": [
            {"name": "Phase 2", "date": STARTS[1], "limit": "hall_power_kw", "hall": "H", "value": 40}
        ],
        "scenario": {
            "name": "Growth",
            "redundancy": False,
            "builds": [{"name": "b", "server_profile": "S", "rack_type": "R"}],
            "periods": [
                {"name": f"P{number}", "start": start, "demand_gpus": gpus, "budget": 3000}
                for number, start, gpus in zip((1, 2, 3), STARTS, (16, 32, 64), strict=True)
            ],
            "end": "2999-08-08",
            "deliveries": [{"build": "b", "date": STARTS[0], "servers": 9}],
            "upgrades": [UPGRADE],
        }
        | scenario,
    }


def one_day(**scenario):
    """The hall before its tranche, with no dates and no budget."""
    site = roadmap()
    del site["capacity_changes"]
    return site | {"scenario": {key: site["scenario"][key] for key in ("name", "redundancy", "builds")} | scenario}
