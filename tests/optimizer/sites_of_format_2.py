"""Random tiny sites with the rules of format 2. Each rule is a method that adds it to the site."""

import itertools
import random

from tests.optimizer.sites import BUILD, FRAME, SERVER, node

STARTS = ("2027-01-01", "2027-01-11", "2027-02-01")
DAYS = ("2026-12-01", *STARTS, "2027-01-20", "2027-06-01")
OLD_RULES = ("tree", "zones", "pods", "budgets", "moves", "support", "blocks", "two_builds", "weights", "pins")
FLOOR_RULES = ("widths", "lineups", "stretches", "position_air", "doors", "sidecars", "coolant", "transfer", "throttle")
OTHER_RULES = ("circuits", "measured", "orders", "cost", "budget", "upgrades", "dated_racks", "ready_on", "changes")
NEW_RULES = (*FLOOR_RULES, *OTHER_RULES, "deliveries", "decimals")
# Each rule comes after those whose records it may name.
_ORDER = (
    *("tree", "zones", "pods", "budgets", "moves", "support", "blocks", "two_builds", "weights"),
    *NEW_RULES,
    "pins",
)


def site_with(seed, rules=None, *, roadmap=False):
    """With no `rules` named, a random mix of old and new ones."""
    maker = _Maker(random.Random(f"{seed} {rules} {roadmap}"), roadmap)
    if rules is None:
        rules = [*maker.dice.sample(OLD_RULES, maker.dice.randint(1, 5)), *maker.dice.sample(NEW_RULES, 4)]
    for rule in _ORDER:
        if rule in rules:
            getattr(maker, rule)()
    return maker.site | {"site": " ".join(rules) or "plain"}


class _Maker:
    def __init__(self, dice, roadmap):
        self.dice, self.pick = dice, dice.choice
        length = 3 if roadmap else self.pick([4, 5])
        cuts = [0, *sorted(dice.sample(range(1, length), self.pick([0, 1, 1, 2]))), length]
        self.runs = [{"hall": "H", "row": "A", "first": a + 1, "last": b} for a, b in itertools.pairwise(cuts)]
        first = self.pick([1, length + 2])
        last = first + (0 if roadmap else self.pick([0, 1]))
        row = "B" if first == 1 else "A"
        self.runs.append({"hall": self.pick("HK") if row == "B" else "H", "row": row, "first": first, "last": last})
        self.free = [
            {"hall": run["hall"], "row": run["row"], "number": number}
            for run in self.runs
            for number in range(run["first"], run["last"] + 1)
        ]
        dice.shuffle(self.free)
        self.server = SERVER | {"typical_watts": 7000, "gpu_tflops": 1, "price": 100}
        self.frame = FRAME | {"price": self.pick([0, 10, 35])} | self.maybe(0.5, overhead_watts=500)
        self.scenario = {"builds": [BUILD | {"max_servers": 2 if roadmap else self.pick([2, 3])}]}
        self.halls, self.racks = [{"name": "H"}, {"name": "K"}], []
        self.site = {"format": 2, "halls": self.halls, "positions": self.runs, "racks": self.racks}
        self.site |= {"server_profiles": [self.server], "rack_types": [self.frame], "scenario": self.scenario}
        for _ in range(self.pick([0, 0, 1])):
            self.add_rack()
        if roadmap:
            self.periods()

    def maybe(self, chance=0.3, **fields):
        return {name: value for name, value in fields.items() if self.dice.random() < chance}

    def kw(self, low, high):
        return round(self.dice.uniform(low, high), self.pick([0, 0, 1]))

    def add_rack(self, **fields):
        if self.free:
            name = f"old{len(self.racks)}"
            self.racks.append({"name": name, **self.free.pop(), "power_kw": self.kw(3, 26), "weight_kg": 300, **fields})

    def add_support(self, name, **fields):
        rule = {"name": name, "power_kw": self.kw(1, 8), "weight_kg": 250, "price": 20, **fields}
        self.scenario.setdefault("support", []).append(rule)

    def a_day(self):
        if "periods" not in self.scenario and self.dice.random() < 0.5:
            self.scenario["on"] = STARTS[1]
        return self.pick(DAYS)

    def a_limit(self):
        """One that the site has, and its rating."""
        if not ("power_nodes" in self.site or "cooling_zones" in self.site):
            self.halls[0].setdefault("power_kw", self.kw(10, 50))
        tables = (("hall", "hall"), ("node", "power_node"), ("zone", "cooling_zone"))
        return self.pick(
            [
                ({"limit": f"{prefix}_{field}", key: record["name"]}, record[field])
                for prefix, key in tables
                for record in self.site.get(f"{key}s", ())
                for field in ("power_kw", "cooling_kw", "capacity_kw", "failover_kw", "capacity_lpm")
                if field in record and record["name"] != "K"
            ]
        )

    def periods(self):
        demands = sorted(self.dice.choices([0, 8, 12, 24, 40, 64], k=3), reverse=self.dice.random() < 0.15)
        self.scenario["periods"] = [
            {"name": f"p{index}", "start": start, **self.maybe(0.6, demand_gpus=demands[index])}
            for index, start in enumerate(STARTS[: self.pick([1, 2, 2, 2, 3])])
        ]
        self.scenario |= {"end": "2027-03-01"} | self.maybe(0.2, objective="throughput")

    def tree(self):
        if "power_nodes" in self.site:
            return
        nodes = self.site["power_nodes"] = [node("grid", self.kw(60, 160), common=True)]
        for name, parent in (("u1", "grid"), ("u2", "grid"), ("u3", "grid"), ("p1", "u1"), ("p2", "u2")):
            rating = self.kw(15, 70)
            nodes.append(node(name, rating, parent=parent, **self.maybe(0.5, failover_kw=rating + 15)))
        for run in self.runs:
            run["feeds"] = self.dice.sample(["p1", "p2", "u3"], self.pick([1, 2, 2, 2, 2, 3]))
        self.scenario |= self.maybe(0.2, redundancy=False, power_margin=0.1)

    def zones(self):
        if "cooling_zones" in self.site:
            return
        below = [node(name, self.kw(20, 80), parent="plant") for name in ("air", "loop1", "loop2")]
        self.site["cooling_zones"] = [node("plant", self.kw(50, 140)), *below]
        for run in self.runs:
            run |= {"air_zone": "air"} | self.maybe(0.8, liquid_zone=self.pick(["loop1", "loop2"]))
        self.scenario |= self.maybe(0.2, cooling_margin=0.15)

    def pods(self):
        self.site["pods"] = [{"name": name, **self.maybe(max_gpus=self.pick([20, 48]))} for name in "PQ"]
        for run in self.runs:
            run |= self.maybe(0.9, pod=self.pick("PPQ"))
        for rack in self.racks:
            rack |= self.maybe(gpus=8)

    def budgets(self):
        self.halls[0] |= self.maybe(0.7, power_kw=self.kw(15, 80), cooling_kw=self.kw(15, 80))

    def moves(self):
        self.add_rack(movable=True, **self.maybe(gpus=8))
        self.racks[0]["movable"] = True
        self.scenario["max_moves"] = self.pick([1, 1, 2])
        self.pick(self.runs)["max_kw"] = self.kw(9, 22)

    def support(self):
        self.add_support("net", per_gpus=self.pick([16, 40, 1000]), scope=self.pick(["pod", "hall", "site"]))

    def blocks(self):
        self.scenario["block_gpus"] = self.pick([16, 24])

    def two_builds(self):
        small = {"name": "t", "gpus": 4, "other_watts": 1200, "typical_watts": 3000, "gpu_tflops": 4, "price": 70}
        self.site["server_profiles"].append(self.server | small)
        self.site["rack_types"].append(self.frame | {"name": "g"})
        other = {"name": "c", "server_profile": "t", "rack_type": "g", "min_servers": 4, "max_servers": 4}
        builds = self.scenario["builds"]
        builds.append(other | self.maybe(0.2, at_least=4))
        builds[0] |= self.maybe(supply=self.dice.randint(1, 6))
        self.scenario |= self.maybe(0.5, uniform_pods=True)

    def weights(self):
        self.pick(self.runs)["max_kg"] = self.pick([150, 200, 300])
        self.site["rows"] = [{"hall": "H", "name": "A", **self.maybe(0.5, max_kg=self.pick([700, 1000]))}]

    def widths(self):
        self.frame |= self.maybe(0.8, width_positions=self.pick([2, 2, 3]))
        for rule in self.scenario.get("support", ()):
            rule |= self.maybe(0.4, width_positions=2)
        for rack in self.racks:
            beside = {"hall": rack["hall"], "row": rack["row"], "number": rack["number"] + 1}
            if beside in self.free and self.dice.random() < 0.5:
                self.free.remove(beside)
                rack["width_positions"] = 2

    def lineups(self):
        self.add_support("side")
        kinds = [{"build": "b", "servers": 1}, {"build": "b", "servers": 2}]
        others = [{"support": rule["name"]} for rule in self.scenario["support"]]
        others += [{"build": "c", "servers": 4}] * (len(self.scenario["builds"]) - 1)
        slots = self.scenario["lineup_slots"] = []
        for name in ("L", "M")[: self.pick([1, 1, 2])]:
            own = [self.pick(kinds) | self.maybe(0.2, count=2), self.pick([*kinds, *others, *others])]
            slots += [{"lineup": name, "slot": index, **slot} for index, slot in enumerate(own, 1)]
        self.pick(self.runs)["max_kw"] = self.kw(9, 22)

    def stretches(self):
        self.halls[0] |= {"stretch_positions": self.pick([1, 2, 3, 3, 9]), "stretch_air_kw": self.kw(18, 55)}

    def position_air(self):
        for run in self.runs:
            run |= self.maybe(0.6, max_air_kw=self.kw(5, 25))

    def doors(self):
        self.zones()
        self.frame["door_share"] = self.pick([0.3, 0.7, 1])

    def sidecars(self):
        self.zones()
        self.server["liquid_share"] = 0.8
        self.frame.pop("door_share", None)
        self.frame["liquid_to_air"] = True

    def coolant(self):
        self.zones()
        self.server |= {"liquid_share": 0.8} | self.maybe(0.8, coolant_curve=[[25, 8], [32, 12], [40, 21]])
        for zone in self.site["cooling_zones"]:
            zone |= self.maybe(0.6, capacity_lpm=self.kw(20, 80), supply_c=self.pick([20, 28, 32, 37, 41]))
        for rack in self.racks:
            if "liquid_zone" in self._run_of(rack):
                rack |= {"liquid_share": 0.5} | self.maybe(0.5, coolant_lpm=25)

    def _run_of(self, rack):
        row = (run for run in self.runs if (run["hall"], run["row"]) == (rack["hall"], rack["row"]))
        return next(run for run in row if run["first"] <= rack["number"] <= run["last"])

    def transfer(self):
        self.tree()
        for each, other in zip(self.site["power_nodes"][-2:], ("u2", "u1"), strict=True):
            each |= self.maybe(0.8, alternate=self.pick([other, "u3", "u3"])) | self.maybe(0.6, common=True)
        for run in self.runs:
            run |= self.maybe(0.5, feeds=[self.pick(["p1", "p2"])])

    def throttle(self):
        self.tree()
        self.server["feeds_needed"] = 2
        self.scenario["throttle_on_failure"] = self.dice.random() < 0.8

    def circuits(self):
        self.tree()
        self.scenario["draw"] = "typical"
        for each in self.site["power_nodes"][-2:]:
            each |= {"volts": 1000, "amps": 500, "phases": 1, "power_factor": 1, "derating": 1}
        self.pick(self.runs)["max_kw"] = self.kw(9, 22)

    def measured(self):
        self.add_rack()
        self.halls[0].setdefault("power_kw", self.kw(25, 70))
        self.scenario |= {"existing_load": "measured"} | self.maybe(measured_factor=1.1)
        for rack in self.racks:
            rack |= self.maybe(0.8, measured_kw=round(rack["power_kw"] * self.pick([0.3, 0.5, 0.9, 1.2]), 2))

    def _a_thing(self):
        if not self.scenario.get("support"):
            self.add_support("side")
        gpus = {"lineup": "L"} if "lineup_slots" in self.scenario else {"build": "b", "servers": self.pick([1, 2])}
        return self.pick([gpus, gpus, {"support": self.pick(self.scenario["support"])["name"]}])

    def orders(self):
        scope = self.pick(["adjacent", "adjacent", "row", "pod", "hall"])
        self.scenario["orders"] = [{"name": "o", "racks": self.pick([1, 2, 2]), "scope": scope, **self._a_thing()}]
        if "periods" not in self.scenario and not any("at_least" in build for build in self.scenario["builds"]):
            self.scenario |= self.maybe(0.5, objective="orders")

    def pins(self):
        thing = self._a_thing()
        if self.free:
            turned = self.maybe(0.5 * ("lineup" in thing), reversed=True)
            self.scenario["pins"] = [self.pick(self.free) | thing | turned]

    def cost(self):
        self.scenario["objective"] = "cost"
        if "periods" not in self.scenario:
            self.scenario["target_gpus"] = self.pick([8, 20, 32])

    def budget(self):
        periods = self.scenario.get("periods", ())
        for period in periods:
            period["budget"] = self.pick([0, 120, 230, 350])
        self.scenario |= self.maybe(0.3 if periods else 1, budget=self.dice.randint(100, 700))

    def upgrades(self):
        self.scenario["upgrades"] = [
            {"name": name, "adds": self.pick([6, 11, 25]), "price": self.pick([0, 15, 60]), **self.a_limit()[0]}
            | self.maybe(most=2, ready_on=self.a_day())
            for name in ("U", "V")[: self.pick([1, 1, 2])]
        ]

    def dated_racks(self):
        for _ in range(self.pick([1, 2])):
            self.add_rack(**{self.pick(["start_on", "retire_on"]): self.a_day()})
        last = self.racks[-1]
        if "retire_on" in last and self.dice.random() < 0.4:
            successor = {"name": "next", "start_on": self.pick([day for day in DAYS if day >= last["retire_on"]])}
            self.racks.append({key: last[key] for key in last if key != "retire_on"} | successor)

    def ready_on(self):
        taken = [self._run_of(rack) for rack in self.racks]
        for run in self.runs:
            run |= self.maybe(0.5 * (run not in taken), ready_on=self.a_day())

    def changes(self):
        changes = {}
        for index in range(self.pick([1, 2, 3])):
            (limit, rating), day = self.a_limit(), self.a_day()
            value = round(rating * self.pick([0.3, 0.6, 1.5, 2]), 1)
            changes[*limit.values(), day] = {"name": f"change{index}", "date": day, "value": value, **limit}
        if "cooling_kw" not in self.halls[0] and self.dice.random() < 0.3:
            first = {"limit": "hall_cooling_kw", "hall": "H", "value": self.kw(10, 40)}
            changes["first"] = {"name": "first set", "date": self.a_day(), **first}
        self.site["capacity_changes"] = list(changes.values())

    def deliveries(self):
        days = sorted({self.a_day(), self.a_day(), self.a_day()})
        self.scenario["deliveries"] = [{"build": "b", "date": day, "servers": self.dice.randint(1, 3)} for day in days]

    def decimals(self):
        self.server["other_watts"] = self.pick([4400.000001, 13_000 / 3, 15_000 / 3.412142])
        for rack in self.racks:
            rack["power_kw"] = round(rack["power_kw"] * 3412.14) / 3412.142
        self.halls[0].setdefault("power_kw", self.pick([30, 40, 41.5]))
