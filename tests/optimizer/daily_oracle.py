"""Brute force for tiny sites of format 2, from the rules as written. It shares no code with the optimizer.

`allows` judges a plan file on every day by itself, and `best` tries every layout with every purchase.
"""

import itertools
import math
from collections import Counter, defaultdict
from datetime import date
from functools import cache

from tests.optimizer.oracle import ancestry, exact, named

LPM_PER_KW = exact(1.5)
LIMITS = {
    "hall_power_kw": ("hall", "power_kw"),
    "hall_cooling_kw": ("hall", "cooling_kw"),
    "node_capacity_kw": ("power_node", "capacity_kw"),
    "node_failover_kw": ("power_node", "failover_kw"),
    "zone_capacity_kw": ("cooling_zone", "capacity_kw"),
    "zone_capacity_lpm": ("cooling_zone", "capacity_lpm"),
}


def place_of(record):
    return record["hall"], record["row"], record["number"]


def at(place):
    return dict(zip(("hall", "row", "number"), place, strict=True))


def kind_of(record):
    return record.get("build"), record.get("servers"), record.get("support")


def onward(place, width):
    return [(*place[:2], place[2] + step) for step in range(width)]


class DailyOracle:
    """A rack's `kind` is an existing rack's name, or a new one's (build, servers, support)."""

    def __init__(self, site):
        self.site, scenario = site, site["scenario"]
        self.scenario, self.objective = scenario, scenario.get("objective", "gpus")
        self.nodes, self.zones = named(site.get("power_nodes", ())), named(site.get("cooling_zones", ()))
        self.halls, self.existing = named(site["halls"]), named(site.get("racks", ()))
        self.builds, self.support = named(scenario["builds"]), named(scenario.get("support", ()))
        self.orders, self.upgrades = named(scenario.get("orders", ())), named(scenario.get("upgrades", ()))
        self.periods = named(scenario.get("periods", ()))
        self.runs = {
            (run["hall"], run["row"], number): run
            for run in site["positions"]
            for number in range(run["first"], run["last"] + 1)
        }
        self.failures = [None, *(name for name, node in self.nodes.items() if not node.get("common"))]
        self.starts = {name: each["start"] for name, each in self.periods.items()} or {None: scenario.get("on", "")}
        dates = {rack.get(field, "") for rack in self.existing.values() for field in ("start_on", "retire_on")}
        dates |= {change["date"] for change in site.get("capacity_changes", ())}
        self.days = sorted(day for day in {*dates, *self.starts.values()} if day >= min(self.starts.values()))
        self.lineups = defaultdict(list)
        for slot in sorted(scenario.get("lineup_slots", ()), key=lambda slot: slot["slot"]):
            self.lineups[slot["lineup"]] += [kind_of(slot)] * slot.get("count", 1)
        self.only_in_lineups = {build for kinds in self.lineups.values() for build, _, _ in kinds if build}
        for method in ("rack", "use", "stands", "limits", "today"):
            setattr(self, method, cache(getattr(self, method)))

    def rack(self, kind):
        if isinstance(kind, tuple) and kind[0]:
            return self._built(self.builds[kind[0]], kind[1])
        record = self.support[kind[2]] if isinstance(kind, tuple) else self.existing[kind]
        kw = peak = exact(record["power_kw"])
        if self.scenario.get("existing_load") == "measured" and "measured_kw" in record:
            measured = exact(record["measured_kw"])
            kw = max(measured, min(kw, measured * exact(self.scenario.get("measured_factor", 1.25))))
        liquid = kw * exact(record.get("liquid_share", 0))
        return {
            **{"kw": kw, "peak": peak, "liquid": liquid, "lpm": exact(record.get("coolant_lpm", liquid * LPM_PER_KW))},
            **{"kg": exact(record["weight_kg"]), "gpus": record.get("gpus", 0), "feeds": 1, "speed": 0},
            **{"width": record.get("width_positions", 1), "price": exact(record.get("price", 0))},
        }

    def _built(self, build, servers):
        server = named(self.site["server_profiles"])[build["server_profile"]]
        frame = named(self.site["rack_types"])[build["rack_type"]]
        peak = server["gpus"] * (build.get("gpu_cap_watts") or server["gpu_watts"]) + exact(server["other_watts"])
        watts = min(peak, exact(server["typical_watts"])) if self.scenario.get("draw") == "typical" else peak
        kw, peak = ((servers * each + exact(frame.get("overhead_watts", 0))) / 1000 for each in (watts, peak))
        plates = 0 if frame.get("liquid_to_air") else servers * watts / 1000 * exact(server.get("liquid_share", 0))
        door = (kw - plates) * exact(frame.get("door_share", 0))
        curve = server.get("coolant_curve", ()) if plates else ()
        return {
            **{"kw": kw, "peak": peak, "liquid": plates + door, "lpm": (plates + door) * LPM_PER_KW},
            "curve": [(celsius, servers * exact(lpm) + door * LPM_PER_KW) for celsius, lpm in curve],
            "kg": exact(servers * server["weight_kg"] + frame["weight_kg"]),
            "gpus": servers * server["gpus"],
            "speed": servers * server["gpus"] * server["gpu_tflops"],
            "feeds": 1 if self.scenario.get("throttle_on_failure") else server.get("feeds_needed", 1),
            "width": frame.get("width_positions", 1),
            "price": servers * exact(server.get("price", 0)) + exact(frame.get("price", 0)),
            "too_full": peak > frame.get("max_kw", math.inf)
            or not build.get("min_servers", 1) <= servers <= build["max_servers"],
        }

    def _flow(self, run, rack):
        """None where the coolant is too warm."""
        zones = (self.zones[name] for name in ancestry(self.zones, run.get("liquid_zone")))
        supply = next((zone["supply_c"] for zone in zones if "supply_c" in zone), None)
        if supply is None or not rack.get("curve"):
            return rack["lpm"]
        supply = max(supply, rack["curve"][0][0])
        for (cool, low), (warm, high) in itertools.pairwise(rack["curve"]):
            if supply <= warm:
                return low + (high - low) * (supply - cool) / (warm - cool)
        return None

    def _route(self, name, failed):
        node = self.nodes[name]
        if name == failed or "parent" not in node:
            return [] if name == failed else [name]
        above = self._route(node["parent"], failed) or ("alternate" in node and self._route(node["alternate"], failed))
        return [name, *above] if above else []

    def _live(self, run, failed):
        return [route for feed in run.get("feeds", ()) if (route := self._route(feed, failed))]

    def use(self, place, kind):
        run, rack, hall, use = self.runs[place], self.rack(kind), place[0], Counter()
        air = rack["kw"] - rack["liquid"]
        use["hall", hall, "power_kw"], use["hall", hall, "cooling_kw"] = rack["kw"], air
        use["row", place[:2], "max_kg"], use["pod", run.get("pod"), "max_gpus"] = rack["kg"], rack["gpus"]
        for _, row, number in onward(place, rack["width"]):
            for first in range(number + 1 - self.halls[hall].get("stretch_positions", 0), number + 1):
                use["stretch", hall, row, first] += air / rack["width"]
        for zone in ancestry(self.zones, run.get("air_zone")):
            use["cooling_zone", zone, "capacity_kw"] += air
        for zone in ancestry(self.zones, run.get("liquid_zone")):
            use["cooling_zone", zone, "capacity_kw"] += rack["liquid"]
            use["cooling_zone", zone, "capacity_lpm"] += self._flow(run, rack) or 0
        for failed in self.failures:
            live = self._live(run, failed)
            for node in itertools.chain(*live):
                use["node", node, failed] += rack["peak" if "amps" in self.nodes[node] else "kw"] / len(live)
        limited = self.limits("never", ())
        return {key: amount for key, amount in use.items() if amount and key in limited}

    def limits(self, day, bought):
        tables = {"hall": self.halls, "power_node": self.nodes, "cooling_zone": self.zones}
        rated = {
            (table, name, field): exact(record[field])
            for table, field in LIMITS.values()
            for name, record in tables[table].items()
            if field in record
        }

        def key_of(change):
            table, field = LIMITS[change["limit"]]
            return table, change[table], field

        for change in sorted(self.site.get("capacity_changes", ()), key=lambda change: change["date"]):
            if change["date"] <= day:
                rated[key_of(change)] = exact(change["value"])
        for name in self.nodes:
            failover = "power_node", name, "failover_kw"
            rated[failover] = max(rated.get(failover, 0), rated["power_node", name, "capacity_kw"])
        for name in bought:
            table, target, field = key_of(upgrade := self.upgrades[name])
            for each in (field, "failover_kw") if upgrade["limit"] == "node_capacity_kw" else (field,):
                rated[table, target, each] += exact(upgrade["adds"])
        limits = {}
        for (table, name, field), rating in rated.items():
            kind = "power" if table == "power_node" or field == "power_kw" else "cooling"
            keys = [(table, name, field)]
            if table == "power_node":
                keys = [("node", name, failed) for failed in self.failures if bool(failed) == (field == "failover_kw")]
            limits |= dict.fromkeys(keys, rating * (1 - exact(self.scenario.get(f"{kind}_margin", 0))))
        for hall, row, number in self.runs:
            for first in range(number + 1 - self.halls[hall].get("stretch_positions", 0), number + 1):
                limits["stretch", hall, row, first] = exact(self.halls[hall]["stretch_air_kw"])
        rows, pods = self.site.get("rows", ()), self.site.get("pods", ())
        limits |= {("row", (row["hall"], row["name"]), "max_kg"): row["max_kg"] for row in rows if "max_kg" in row}
        return limits | {("pod", pod["name"], "max_gpus"): pod["max_gpus"] for pod in pods if "max_gpus" in pod}

    def _standing(self, day):
        racks = self.existing.items()
        return [(place_of(r), name) for name, r in racks if r.get("start_on", "") <= day < r.get("retire_on", "never")]

    def _total(self, racks):
        total = Counter()
        for rack in racks:
            total.update(self.use(*rack))
        return total

    def today(self, day):
        return self._total(self._standing(day))

    def _under(self, racks):
        return [each for place, kind in racks for each in onward(place, self.rack(kind)["width"])]

    def stands(self, place, kind, day):
        """Whether the positions take an arriving rack, whatever else is on the floor."""
        rack = self.rack(kind)
        runs = [self.runs.get(each) for each in onward(place, rack["width"])]
        if not all(runs):
            return False
        run, air = runs[0], rack["kw"] - rack["liquid"]
        feeds = min(len(self._live(run, failed)) for failed in self.failures)
        return not (
            rack.get("too_full")
            or any(each.get("blocked") or each.get("ready_on", "") > day for each in runs)
            or any(rack["kg"] / len(runs) > each.get("max_kg", math.inf) for each in runs)
            or any(air / len(runs) > exact(each.get("max_air_kw", 10**9)) for each in runs)
            or rack["peak"] > exact(run.get("max_kw", 10**9))
            or self._flow(run, rack) is None
            or (rack["liquid"] and "liquid_zone" not in run)
            or (self.zones and "air_zone" not in run)
            or (self.nodes and not run.get("feeds"))
            or (self.nodes and self.scenario.get("redundancy", True) and feeds < rack["feeds"])
            or ("curve" in rack and self._area(place, "pod") is None)
        )

    def _area(self, place, scope):
        pod = self.runs[place].get("pod") if self.site.get("pods") else "all"
        return {"site": "", "hall": place[0], "row": place[:2], "adjacent": place[:2], "pod": pod}[scope]

    def _by(self, plan, day):
        """The new racks and the upgrades that have arrived."""
        racks = [(place_of(rack), kind_of(rack)) for rack in plan["racks"] if self.starts[rack.get("period")] <= day]
        bought = (each for each in plan.get("upgrades", ()) if self.starts[each.get("period")] <= day)
        return racks, tuple(each["name"] for each in bought for _ in range(each["count"]))

    def _sum(self, racks, figure):
        return sum(self.rack(kind)[figure] for _, kind in racks)

    def _spent(self, racks, bought):
        return self._sum(racks, "price") + sum(exact(self.upgrades[name]["price"]) for name in bought)

    def allows(self, plan):
        moved = {move["rack"]: place_of(move) for move in plan["moves"]}
        return (
            all(place_of(rack) in self.runs for rack in plan["racks"])
            and self._may_move(moved)
            and all(self._totals_hold(day, *self._by(plan, day)) for day in self.starts.values())
            and self._sets_are_whole(plan["racks"])
            and self._meets_demands(plan["racks"])
            and all(self._floor_holds(day, *self._by(plan, day), moved) for day in self.days)
        )

    def _may_move(self, moved):
        taken = set(self._under(self._standing(self.days[0])))
        return len(moved) <= self.scenario.get("max_moves", 0) and all(
            (rack := self.existing[name]).get("movable")
            and self.stands(place, name, self.days[0])
            and taken.isdisjoint(self._under([(place, name)]))
            and not (rack.get("gpus") and self._area(place, "pod") != self._area(place_of(rack), "pod"))
            for name, place in moved.items()
        )

    def _floor_holds(self, day, racks, bought, moved):
        arriving = [*racks, *((place, name) for name, place in moved.items())]
        floor = [*arriving, *(rack for rack in self._standing(day) if rack[1] not in moved)]
        if max(Counter(self._under(floor)).values(), default=0) > 1 or not all(self.stands(*r, day) for r in arriving):
            return False
        limits, today, after = self.limits(day, bought), self.today(day), self._total(floor)
        pressed = {key for rack in arriving for key in self.use(*rack)}
        return all(max(today[key], after[key]) <= limits[key] for key in pressed & limits.keys())

    def _totals_hold(self, day, racks, bought):
        scenario, servers, gpus, support, profiles = self.scenario, Counter(), Counter(), Counter(), defaultdict(set)
        for place, kind in racks:
            for area in ((scope, self._area(place, scope)) for scope in ("site", "hall", "pod")):
                gpus[area] += self.rack(kind)["gpus"]
                support[area, kind[2]] += 1
            if kind[0]:
                servers[kind[0]] += kind[1]
                profiles[self._area(place, "pod")].add(self.builds[kind[0]]["server_profile"])
        delivered = Counter()
        for delivery in scenario.get("deliveries", ()):
            delivered[delivery["build"]] += delivery["servers"] * (delivery["date"] <= day)
        granted = [exact(p["budget"]) for p in self.periods.values() if "budget" in p and p["start"] <= day]
        demand = next((p.get("demand_gpus") for p in self.periods.values() if p["start"] == day), None)
        return (
            all(count <= self.builds[name].get("supply", math.inf) for name, count in servers.items())
            and all(servers[name] <= count for name, count in delivered.items())
            and all(bought.count(name) <= self.upgrades[name].get("most", 1) for name in bought)
            and all(self.upgrades[name].get("ready_on", "") <= day for name in bought)
            and self._spent(racks, bought) <= exact(scenario.get("budget", 10**12))
            and (not granted or self._spent(racks, bought) <= sum(granted))
            and not any(count % scenario.get("block_gpus", 1) for area, count in gpus.items() if area[0] == "pod")
            and not (scenario.get("uniform_pods") and any(len(each) > 1 for each in profiles.values()))
            and not (self.objective == "throughput" and demand is not None and gpus["site", ""] > demand)
            and all(
                count <= support[area, name] * rule["per_gpus"]
                for name, rule in self.support.items()
                for area, count in gpus.items()
                if area[0] == rule.get("scope")
            )
        )

    def _close_up(self, racks):
        under = sorted(self._under((place_of(rack), kind_of(rack)) for rack in racks))
        return under == onward(under[0], len(under))

    def _sets_are_whole(self, racks):
        copies, ordered = defaultdict(list), defaultdict(list)
        for rack in sorted(racks, key=place_of):
            if "lineup" in rack:
                copies[rack["lineup"], rack["lineup_number"]].append(rack)
            elif rack.get("build") in self.only_in_lineups:
                return False
            if "order" in rack:
                ordered[rack["order"]].append(rack)
        return all(
            list(map(kind_of, each)) in (self.lineups[name], self.lineups[name][::-1])
            and self._close_up(each)
            and len({(self._area(place_of(rack), "pod"), rack.get("period")) for rack in each}) == 1
            for (name, _), each in copies.items()
        ) and all(self._is_the_order(self.orders[name], each) for name, each in ordered.items())

    def _kinds_of(self, record):
        """Of an order or a pin."""
        return self.lineups[record["lineup"]] if "lineup" in record else [kind_of(record)]

    def _is_the_order(self, order, racks):
        areas = {self._area(place_of(rack), order["scope"]) for rack in racks}
        return (
            Counter(map(kind_of, racks)) == Counter(self._kinds_of(order) * order["racks"])
            and all(rack.get("lineup") == order.get("lineup") for rack in racks)
            and len(areas) == 1
            and None not in areas
            and (order["scope"] != "adjacent" or self._close_up(racks))
        )

    def _meets_demands(self, racks):
        loose = {(place_of(rack), kind_of(rack), rack.get("lineup")) for rack in racks if "order" not in rack}
        pinned = (rack for pin in self.scenario.get("pins", ()) for rack in self._pinned(pin))
        return (
            all((place_of(rack), kind_of(rack), rack.get("lineup")) in loose for rack in pinned)
            and sum(self.rack(kind_of(rack))["gpus"] for rack in racks) >= self.scenario.get("target_gpus", 0)
            and all(
                sum(rack["servers"] for rack in racks if rack.get("build") == name) >= build.get("at_least", 0)
                for name, build in self.builds.items()
            )
        )

    def _pinned(self, pin):
        return self._laid(place_of(pin), self._kinds_of(pin)[:: -1 if pin.get("reversed") else 1], pin.get("lineup"))

    def _laid(self, place, kinds, lineup=None, **more):
        racks = []
        for index, kind in enumerate(kinds):
            if lineup and index % len(self.lineups[lineup]) == 0:
                more |= {"lineup": lineup, "lineup_number": list(self.runs).index(place) if place in self.runs else -1}
            record = dict(zip(("build", "servers", "support"), kind, strict=True)) | more
            racks.append(at(place) | {key: value for key, value in record.items() if value is not None})
            place = onward(place, self.rack(kind)["width"] + 1)[-1]
        return racks

    def ways(self, place):
        """Each rack, lineup or row of ordered racks that may start here, whether or not it fits."""
        ways = [self._pinned(pin) for pin in self.scenario.get("pins", ()) if place_of(pin) == place]
        ways += [self._laid(place, [(None, None, name)]) for name, rule in self.support.items() if "per_gpus" in rule]
        for name, order in self.orders.items():
            kinds = self._kinds_of(order) * (order["racks"] if order["scope"] == "adjacent" else 1)
            ways += [self._laid(place, kinds[::step], order.get("lineup"), order=name) for step in (1, -1)]
        if self.objective != "orders":
            ways += [self._laid(place, kinds[::step], name) for name, kinds in self.lineups.items() for step in (1, -1)]
            for name, build in self.builds.items():
                counts = () if name in self.only_in_lineups else range(1, build["max_servers"] + 1)
                ways += [self._laid(place, [(name, count, None)]) for count in counts]
        ways = [way for index, way in enumerate(ways) if way not in ways[:index]]
        return [[rack | {"period": period} for rack in way] for way in ways for period in self.starts]

    def movings(self):
        movable = [name for name, rack in self.existing.items() if rack.get("movable")]
        for count in range(self.scenario.get("max_moves", 0) + 1):
            for names in itertools.combinations(movable, count):
                for places in itertools.permutations(self.runs, count):
                    yield dict(zip(names, places, strict=True))

    def purchases(self):
        times = (
            [
                [{"name": name, "count": 1, "period": period} for period in periods]
                for count in range(upgrade.get("most", 1) + 1)
                for periods in itertools.combinations_with_replacement(self.starts, count)
            ]
            for name, upgrade in self.upgrades.items()
        )
        return [list(itertools.chain(*each)) for each in itertools.product(*times)]

    def _layouts(self):
        """All that might fit if every upgrade were there for nothing. Floats will do, since `allows` comes after."""
        everything = tuple(name for name, upgrade in self.upgrades.items() for _ in range(upgrade.get("most", 1)))
        options = {place: list(filter(None, map(self._option, self.ways(place)))) for place in self.runs}
        for moved in filter(self._may_move, self.movings()):
            if not all(self._floor_holds(day, [], everything, moved) for day in self.days):
                continue
            room = {}
            for day in self.days:
                floor = [(moved.get(name, place), name) for place, name in self._standing(day)]
                load = self._total(floor)
                room |= {(day, key): float(most - load[key]) for key, most in self.limits(day, everything).items()}
                room |= {(day, place): 1 - (place in self._under(floor)) for place in self.runs}
            moves = [at(place) | {"rack": name} for name, place in moved.items()]
            yield from ({"racks": racks, "moves": moves} for racks in self._fill(list(options.values()), room))

    def _option(self, way):
        racks, days = (
            [(place_of(r), kind_of(r)) for r in way],
            [d for d in self.days if d >= self.starts[way[0]["period"]]],
        )
        if not all(self.stands(*rack, days[0]) for rack in racks):
            return None
        takes = Counter(self._under(racks)) + self._total(racks)
        return way, {(day, key): float(amount) for day in days for key, amount in takes.items()}

    def _fill(self, options, room):
        if not options:
            yield []
            return
        yield from self._fill(options[1:], room)
        for way, takes in options[0]:
            if all(room.get(key, math.inf) + 1e-6 >= amount for key, amount in takes.items()):
                left = room | {key: room[key] - amount for key, amount in takes.items() if key in room}
                yield from (way + rest for rest in self._fill(options[1:], left))

    def _worth(self, plan):
        """What purchases do not change: the orders, and then the objective unless that is the cost."""
        ordered = sum(self.rack(kind_of(rack))["gpus"] or 1 for rack in plan["racks"] if "order" in rack)
        if not self.periods:
            return ordered, 0 if self.objective == "cost" else self._sum(self._by(plan, "never")[0], "gpus")
        worth = 0
        for period, days in zip(self.periods.values(), self._lengths(), strict=True):
            racks = self._by(plan, period["start"])[0]
            served = min(self._sum(racks, "gpus"), period.get("demand_gpus", math.inf))
            worth += days * (self._sum(racks, "speed") if self.objective == "throughput" else served)
        return ordered, worth

    def _lengths(self):
        days = map(date.fromisoformat, (*self.starts.values(), self.scenario["end"]))
        return [(later - day).days for day, later in itertools.pairwise(days)]

    def score(self, plan):
        """Orders, the objective, less money, fewer moves, later spending, fewer racks."""
        counts_money = self.periods or self.upgrades or self.objective == "cost"
        money = self._spent(*self._by(plan, "never")) if counts_money else 0
        lengths = zip(self.starts.values(), self._lengths() if self.periods else (), strict=False)
        tied_up = sum(days * self._spent(*self._by(plan, start)) for start, days in lengths)
        return *self._worth(plan), -money, -len(plan["moves"]), -tied_up, -len(plan["racks"])

    def best(self):
        """One of the best plans, or None if no plan keeps the rules."""
        levels = defaultdict(list)
        for layout in self._layouts():
            levels[self._worth(layout)].append(layout)
        for worth in sorted(levels, reverse=True):
            layouts = (
                layout
                for layout in levels[worth]
                if self._sets_are_whole(layout["racks"])
                and self._meets_demands(layout["racks"])
                and all(self._totals_hold(day, *self._by(layout, day)) for day in self.starts.values())
            )
            plans = [layout | {"upgrades": bought} for layout in layouts for bought in self.purchases()]
            if found := next(filter(self.allows, sorted(plans, key=self.score, reverse=True)), None):
                return found
        return None
