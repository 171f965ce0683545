"""A site that can be planned on paper.

Either UPS must carry all 60 kW when the other fails. A 9 kW rack stands there, which leaves room for five servers of
10 kW: 40 GPUs, in two racks of at most three servers.
"""

GPUS = 40


def site(**scenario):
    return {
        "format": 1,
        "site": "Paper site",
        "halls": [{"name": "North", "power_kw": 200}, {"name": "South", "power_kw": 5}],
        "power_nodes": [{"name": "UPS A", "capacity_kw": 60}, {"name": "UPS B", "capacity_kw": 60}],
        "positions": [
            {"hall": "North", "row": "A", "first": 1, "last": 6, "feeds": ["UPS A", "UPS B"]},
            {"hall": "North", "row": "A", "first": 7, "blocked": True},
            {"hall": "South", "row": "A", "first": 1, "last": 2, "feeds": ["UPS A", "UPS B"]},
        ],
        "server_profiles": [
            {
                "name": "server",
                **{"gpus": 8, "gpu_watts": 700, "other_watts": 4400, "height_u": 8, "weight_kg": 100},
                **{"gpu_tflops": 1000, "min_gpu_watts": 400, "cap_curve": [[400, 0.8], [550, 0.95], [700, 1]]},
            }
        ],
        "rack_types": [{"name": "rack", "height_u": 24}],
        "racks": [{"name": "old", "hall": "North", "row": "A", "number": 1, "power_kw": 9}],
        "scenario": {"name": "Base", "builds": [build()]} | scenario,
    }


def build(**fields):
    return {"name": "b", "server_profile": "server", "rack_type": "rack"} | fields


def impossible_site():
    return site(builds=[build(at_least=6)])


def slow_site():
    """Large and tangled enough that no search ends by itself while a test acts on it."""
    from inventory.generator.synthetic import synthetic_site

    return synthetic_site("building", "mixed", 1)
