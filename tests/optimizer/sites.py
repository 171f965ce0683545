"""Sites for the optimizer's tests: one small enough to work out on paper, and random tiny ones."""

import random
from fractions import Fraction

CURVE = [[500, 0.875], [600, 0.9375], [700, 1]]
SERVER = {"name": "s", "gpus": 8, "gpu_watts": 700, "other_watts": 4400, "height_u": 8, "weight_kg": 100}
FRAME = {"name": "f", "height_u": 42, "weight_kg": 150}
BUILD = {"name": "b", "server_profile": "s", "rack_type": "f", "max_servers": 4}
RUN = {"hall": "H", "row": "A", "first": 1, "last": 4}


def paper_site(*, hall=None, run=None, server=None, frame=None, build=None, scenario=None, **tables):
    """Four positions for four 10 kW servers each: 128 GPUs, until something is changed."""
    return {
        "site": "paper",
        "halls": [{"name": "H", **(hall or {})}],
        "positions": [RUN | (run or {})],
        "server_profiles": [SERVER | (server or {})],
        "rack_types": [FRAME | (frame or {})],
        "scenario": {"builds": [BUILD | (build or {})], **(scenario or {})},
        **tables,
    }


def node(name, capacity_kw, **fields):
    return {"name": name, "capacity_kw": capacity_kw, **fields}


def rack(number, power_kw, row="A", **fields):
    return {
        "name": f"{row}{number}",
        "hall": "H",
        "row": row,
        "number": number,
        "power_kw": power_kw,
        "weight_kg": 300,
        **fields,
    }


def random_site(seed, options=False):
    """Up to six positions, with each rule in play on some seeds. `options` adds the optional questions."""
    dice = random.Random(seed)

    def maybe(chance=0.3, **fields):
        return {name: value for name, value in fields.items() if dice.random() < chance}

    def kw(low, high):
        return round(dice.uniform(low, high), dice.choice([0, 1, 1, 3]))

    site = {
        "site": f"random-{seed}",
        "halls": [{"name": n, **maybe(power_kw=kw(20, 80), cooling_kw=kw(20, 80))} for n in "HK"],
    }
    if dice.random() < 0.75:
        site["power_nodes"] = [node("grid", kw(50, 140), common=dice.random() < 0.9)]
        for name, parent in (
            ("u1", "grid"),
            ("u2", "grid"),
            ("u3", None),
            ("p1", "u1"),
            ("p2", dice.choice(["u1", "u2"])),
        ):
            rating = kw(12, 70)
            site["power_nodes"].append(
                node(
                    name,
                    rating,
                    **maybe(1 if parent else 0, parent=parent),
                    **maybe(0.6, failover_kw=round(rating * 1.5, 4)),
                )
            )
    if dice.random() < 0.5:
        zones = [
            node(name, kw(15, 70), parent="plant", **maybe(0.2 * options, capacity_cfm=6000))
            for name in ("z1", "z2", "loop")
        ]
        site["cooling_zones"] = [node("plant", kw(40, 140)), *zones]
    if dice.random() < 0.6:
        site["pods"] = [{"name": name, **maybe(max_gpus=dice.choice([20, 32, 48]))} for name in ("P", "Q")]
    site["positions"], places = [], []
    for hall, row in (("H", "A"), ("H", "B"), ("K", "A")):
        run = {"hall": hall, "row": row, "first": 1, "last": dice.choice([1, 2, 2])}
        run |= maybe(0.25, max_kw=kw(9, 30), max_kg=dice.choice([300, 400]))
        if "power_nodes" in site:
            run |= maybe(0.95, feeds=dice.sample(["p1", "p2", "u2", "u3"], dice.choice([1, 2, 2, 2, 2, 3, 3])))
        if "cooling_zones" in site:
            run |= maybe(0.95, air_zone=dice.choice(["z1", "z2"])) | maybe(0.6, liquid_zone="loop")
        if "pods" in site:
            run |= maybe(0.9, pod=dice.choice("PQ"))
        site["positions"].append(run)
        places += [{"hall": hall, "row": row, "number": number} for number in range(1, run["last"] + 1)]
    site["rows"] = [{"hall": "H", "name": row, **maybe(max_kg=dice.choice([500, 700]))} for row in "AB"]
    dice.shuffle(places)
    site["racks"] = []
    for index in range(dice.choice([0, 1, 2, 2])):
        own = maybe(0.15, feeds=["p1"]) if "power_nodes" in site else {}
        fields = {
            "power_kw": kw(2, 24),
            "weight_kg": dice.choice([200, 350]),
            **maybe(0.7, movable=True),
            **maybe(gpus=8),
            **own,
        }
        site["racks"].append({"name": f"old{index}", **places.pop(), **fields})
    common = {"cap_curve": CURVE, "typical_watts": 7000}
    dense = {"name": "t", "gpus": 4, "other_watts": dice.choice([1150, 2600]), "gpu_tflops": 2}
    site["server_profiles"] = [
        SERVER | common | {"gpu_tflops": 1} | maybe(0.1, feeds_needed=2),
        SERVER | common | dense | maybe(0.3 * ("cooling_zones" in site), liquid_share=0.75),
    ]
    site["rack_types"] = [FRAME | maybe(0.6, overhead_watts=dice.choice([300, 1450])) | maybe(0.2, max_kw=22)]
    builds = [BUILD | {"max_servers": dice.choice([2, 3])}]
    if dice.random() < 0.6:
        builds.append(
            BUILD
            | {"name": "c", "server_profile": dice.choice("stt"), "min_servers": 4, "max_servers": dice.choice([4, 5])}
        )
    scenario = site["scenario"] = {
        "builds": [
            b | maybe(0.15, supply=dice.randint(0, 8), at_least=dice.randint(1, 4), gpu_cap_watts=500) for b in builds
        ]
    }
    scenario |= maybe(redundancy=False, uniform_pods=True) | maybe(
        0.2, power_margin=0.1, cooling_margin=0.15, block_gpus=dice.choice([12, 16])
    )
    scenario |= maybe(0.5, max_moves=dice.choice([1, 2]))
    if dice.random() < 0.4:
        size = (
            {"per_gpus": dice.choice([16, 40, 1000])}
            if dice.random() < 0.7 or not options
            else {"steps": [[8, 0], [24, 1], [56, 2]]}
        )
        scenario["support"] = [
            {
                "name": "net",
                "power_kw": kw(1, 9),
                "weight_kg": 250,
                "scope": dice.choice(["pod", "hall", "site"]),
                **size,
            }
        ]
    if options:
        _add_options(site, dice, places, maybe)
    return site


def _add_options(site, dice, places, maybe):
    scenario = site["scenario"]
    scenario |= maybe(0.15, only_halls=["H"], draw="typical", profile_supply=[{"server_profile": "s", "servers": 3}])
    scenario |= maybe(0.2 * ("pods" in site), only_pods=["P"])
    scenario["objective"] = dice.choice(["gpus", "throughput", "racks", "target"])
    if scenario["objective"] == "target":
        scenario["target_gpus"] = dice.choice([8, 16, 24, 48])
    if scenario["objective"] == "throughput" and len(scenario["builds"]) == 1:
        scenario["choose_caps"] = True
        return
    place = dice.choice(
        [*places, *({key: rack[key] for key in places[0]} for rack in site["racks"] if rack.get("movable"))]
    )
    order = {
        "name": "o",
        "build": "b",
        "racks": dice.choice([1, 2]),
        "servers": 1,
        "scope": dice.choice(["row", "pod", "hall"]),
    }
    scenario |= maybe(0.3, pins=[place | {"build": "b", "servers": 1}], orders=[order])


def awkward_site(seed):
    """A random site with the long decimals of converted units, and limits that some racks meet exactly or just miss."""
    site, dice = random_site(seed, options=seed % 3 == 0), random.Random(f"awkward {seed}")

    def converted(number):
        return dice.choice(
            [
                number,
                round(number * 3412.14) / 3412.142,
                round(number * 3) / 3,
                round(number / 0.94 * 10) / 10 * 0.94,
                round(number + 1e-6, 6),
                round(number / 0.9, 6),
            ]
        )

    for profile in site["server_profiles"]:
        profile["other_watts"] = converted(profile["other_watts"])
    for record in (*site["racks"], *site["scenario"].get("support", ())):
        record["power_kw"] = converted(record["power_kw"])
    overhead = Fraction(site["rack_types"][0].get("overhead_watts", 0))
    servers = [p["gpus"] * p["gpu_watts"] + Fraction(str(p["other_watts"])) for p in site["server_profiles"]]
    limits = [(hall, "power_kw") for hall in site["halls"]]
    limits += [(each, "capacity_kw") for each in site.get("power_nodes", ()) if "failover_kw" not in each]
    for record, field in dice.sample(limits, 2):
        watts = sum(dice.randint(1, 3) * dice.choice(servers) + overhead for _ in range(dice.randint(1, 3)))
        today = sum(Fraction(str(each["power_kw"])) for each in site["racks"] if each["hall"] == record["name"])
        record[field] = float(watts / 1000 + today - dice.choice([0, 0, Fraction(1, 10**12), Fraction(1, 10**7)]))
    for run in site["positions"]:
        if dice.random() < 0.15:
            run |= dice.choice([{"cabinet_u": dice.choice([12, 24, 42])}, {"cabinet_max_kg": dice.choice([200, 250])}])
    if dice.random() < 0.2:
        site["scenario"]["replace_cabinets"] = True
    return site
