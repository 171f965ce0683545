"""A site whose drills can be done on paper.

    Grid (common) ─┬─ UPS A (100, failover 120) ── Bus A (80)        Plant (200) ─┬─ Air (100)
                   └─ UPS B (100, failover 120) ── Bus B (50)                     └─ Loop (60)

`dual` (40 kW, half to liquid) and `hungry` (20 kW, needs two feeds) hang on both buses, and `single` (10 kW) on Bus A.
So Bus A carries 40 kW and Bus B 30 kW. If side A fails, Bus B carries 60 kW against its 50.
"""

BOTH = ["Bus A", "Bus B"]


def site():
    return {
        "format": 1,
        "site": "Drill site",
        "halls": [{"name": "North"}, {"name": "South", "power_kw": 25}],
        "rows": [{"hall": "North", "name": "A", "max_kg": 5000}],
        "power_nodes": [
            {"name": "Grid", "capacity_kw": 500, "common": True},
            {"name": "UPS A", "capacity_kw": 100, "failover_kw": 120, "parent": "Grid"},
            {"name": "UPS B", "capacity_kw": 100, "failover_kw": 120, "parent": "Grid"},
            {"name": "Bus A", "capacity_kw": 80, "parent": "UPS A"},
            {"name": "Bus B", "capacity_kw": 50, "parent": "UPS B"},
        ],
        "cooling_zones": [
            {"name": "Plant", "capacity_kw": 200},
            {"name": "Air", "capacity_kw": 100, "parent": "Plant"},
            {"name": "Loop", "capacity_kw": 60, "parent": "Plant"},
        ],
        "pods": [{"name": "Pod 1"}],
        "positions": [
            {"hall": "North", "row": "A", "first": 1, "last": 4, "feeds": BOTH, "air_zone": "Air"}
            | {"liquid_zone": "Loop", "pod": "Pod 1"},
            {"hall": "North", "row": "B", "first": 1, "last": 4, "feeds": ["Bus A"], "air_zone": "Air", "max_kw": 14},
            {"hall": "South", "row": "A", "first": 1, "last": 2, "feeds": ["UPS A", "UPS B"], "air_zone": "Plant"}
            | {"pod": "Pod 1"},
        ],
        "server_profiles": [
            {"name": "server", "gpus": 8, "gpu_watts": 700, "other_watts": 4400, "height_u": 8, "weight_kg": 100}
        ],
        "rack_types": [{"name": "rack", "height_u": 24, "weight_kg": 50}],
        "racks": [
            rack("dual", "A", 1, power_kw=40, liquid_share=0.5, gpus=32, weight_kg=1000),
            rack("hungry", "A", 2, height_u=42, weight_kg=500),
            rack("single", "B", 1, power_kw=10, gpus=4, weight_kg=250),
        ],
        "device_types": [
            {"name": "big", "height_u": 8, "power_watts": 19_500, "gpus": 8, "feeds_needed": 2},
            {"name": "switch", "height_u": 1, "power_watts": 500, "full_depth": False},
        ],
        "devices": [
            {"name": "gpu-1", "rack": "hungry", "device_type": "big", "position_u": 1},
            {"name": "tor-1", "rack": "hungry", "device_type": "switch", "position_u": 42, "face": "rear"},
        ],
        "scenario": {"name": "Base", "builds": [{"name": "b", "server_profile": "server", "rack_type": "rack"}]},
    }


def rack(name, row, number, **fields):
    return {"name": name, "hall": "North", "row": row, "number": number} | fields
