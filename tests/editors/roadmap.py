"""A small site with every table of format 2."""


def roadmap():
    return {
        "site": "Roadmap",
        "currency": "EUR",
        "halls": [{"name": "H", "power_kw": 40}],
        "power_nodes": [{"name": "UPS", "capacity_kw": 200, "common": True}],
        "cooling_zones": [{"name": "CDU", "capacity_kw": 200, "capacity_lpm": 300, "supply_c": 30}],
        "positions": [
            {"hall": "H", "row": "A", "first": 1, "last": 12, "feeds": ["UPS"], "air_zone": "CDU", "liquid_zone": "CDU"}
        ],
        "server_profiles": [
            {"name": "S", "gpus": 8, "gpu_watts": 500, "other_watts": 1000, "height_u": 8, "weight_kg": 100}
            | {"liquid_share": 0.5, "coolant_curve": [[25, 3.3], [45, 9.8]], "price": 250000}
        ],
        "rack_types": [{"name": "R", "height_u": 42, "width_positions": 2, "overhead_watts": 500, "price": 1.125}],
        "racks": [
            {"name": "old, 1", "hall": "H", "row": "A", "number": 1, "power_kw": 9, "retire_on": "2027-04-01"},
            {"name": "old 2", "hall": "H", "row": "A", "number": 2, "power_kw": 9, "measured_kw": 4, "movable": True},
        ],
        "capacity_changes": [
            {"name": "Phase 2", "date": "2027-04-01", "limit": "hall_power_kw", "hall": "H", "value": 80.125}
        ],
        "scenario": {
            "name": "Growth",
            "redundancy": False,
            "throttle_on_failure": True,
            "existing_load": "measured",
            "measured_factor": 1.1,
            "end": "2027-08-15",
            "budget": 9000000,
            "builds": [
                {"name": "lined", "server_profile": "S", "rack_type": "R", "min_servers": 2},
                {"name": "S", "server_profile": "S", "rack_type": "R"},
            ],
            "support": [{"name": "net", "power_kw": 3, "coolant_lpm": 2, "width_positions": 2, "price": 1200.5}],
            "lineup_slots": [
                {"lineup": "Pair", "slot": 10, "build": "lined", "servers": 2, "count": 2, "x_note": "kept"},
                {"lineup": "Pair", "slot": 20, "support": "net"},
            ],
            "periods": [
                {"name": "First", "start": "2027-01-01", "demand_gpus": 32, "budget": 2000000},
                {"name": "Q2 2027", "start": "2027-04-01", "demand_gpus": 1000, "budget": 0},
            ],
            "deliveries": [{"build": "S", "date": "2027-01-01", "servers": 6}],
            "upgrades": [
                {"name": "Pump", "limit": "zone_capacity_lpm", "cooling_zone": "CDU", "adds": 50, "price": 9000}
                | {"most": 2, "ready_on": "2027-04-01"}
            ],
        },
    }
