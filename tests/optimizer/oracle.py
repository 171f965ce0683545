"""Brute force for tiny sites, straight from the document. It shares no code with the optimizer."""

import itertools
import math
from collections import Counter
from fractions import Fraction


def exact(number):
    return Fraction(str(number))


def named(records):
    return {record["name"]: record for record in records}


def ancestry(table, name):
    return [name, *ancestry(table, table[name].get("parent"))] if name else []


class Oracle:
    def __init__(self, site):
        self.site, self.scenario = site, site["scenario"]
        self.nodes, self.zones = named(site.get("power_nodes", ())), named(site.get("cooling_zones", ()))
        self.builds, self.profiles = named(self.scenario["builds"]), named(site["server_profiles"])
        self.runs = {
            (run["hall"], run["row"], number): run
            for run in site["positions"]
            for number in range(run["first"], run.get("last", run["first"]) + 1)
        }
        self.existing = {(rack["hall"], rack["row"], rack["number"]): rack for rack in site.get("racks", ())}
        self.failures = [None, *(name for name, node in self.nodes.items() if not node.get("common"))]
        self.limits = dict(self._limits())
        self.today = self._total(self._use(place, self._plain(rack), rack) for place, rack in self.existing.items())
        self.overloaded = {key for key, limit in self.limits.items() if self.today[key] > limit}

    def _limits(self):
        power, cooling = (1 - exact(self.scenario.get(f"{kind}_margin", 0)) for kind in ("power", "cooling"))
        for table, field, share in (
            ("halls", "power_kw", power),
            ("halls", "cooling_kw", cooling),
            ("rows", "max_kg", 1),
            ("pods", "max_gpus", 1),
            ("cooling_zones", "capacity_kw", cooling),
            ("cooling_zones", "capacity_cfm", cooling),
        ):
            for record in self.site.get(table, ()):
                if field in record:
                    yield (field, record["name"], record.get("hall")), exact(record[field]) * share
        for name, node in self.nodes.items():
            for failed in self.failures:
                rating = node.get("failover_kw", node["capacity_kw"]) if failed else node["capacity_kw"]
                yield ("node", name, failed), exact(rating) * power

    def _plain(self, record):
        kw = exact(record["power_kw"])
        liquid = kw * exact(record.get("liquid_share", 0))
        figures = {"kw": kw, "liquid": liquid, "kg": exact(record["weight_kg"]), "cfm": (kw - liquid) * 157}
        return figures | {"gpus": record.get("gpus", 0), "feeds": 1}

    def _built(self, build, servers, cap):
        profile, frame = self.profiles[build["server_profile"]], named(self.site["rack_types"])[build["rack_type"]]
        watts = profile["gpus"] * exact(cap or profile["gpu_watts"]) + exact(profile["other_watts"])
        kw = (
            servers * (min(watts, profile["typical_watts"]) if self.scenario.get("draw") == "typical" else watts) / 1000
        )
        liquid, total = kw * exact(profile.get("liquid_share", 0)), kw + exact(frame.get("overhead_watts", 0)) / 1000
        if servers * profile["height_u"] > frame["height_u"] or total > frame.get("max_kw", math.inf):
            return None
        speed = dict(map(tuple, profile["cap_curve"]))[cap or profile["gpu_watts"]]
        return {
            **{"kw": total, "liquid": liquid, "cfm": (total - liquid) * 157, "feeds": profile.get("feeds_needed", 1)},
            **{"kg": servers * profile["weight_kg"] + frame["weight_kg"], "gpus": servers * profile["gpus"]},
            **{"build": build["name"], "profile": profile["name"], "servers": servers, "cap": cap},
            **{"u": servers * profile["height_u"], "payload": servers * profile["weight_kg"]},
            "throughput": servers * profile["gpus"] * profile["gpu_tflops"] * speed,
        }

    def _use(self, place, rack, standing=None):
        run, use = self.runs[place], Counter()
        air = rack["kw"] - rack["liquid"]
        use["power_kw", place[0], None], use["cooling_kw", place[0], None] = rack["kw"], air
        use["max_kg", place[1], place[0]], use["max_gpus", run.get("pod"), None] = rack["kg"], rack["gpus"]
        for zone in ancestry(self.zones, run.get("air_zone")):
            use["capacity_kw", zone, None] += air
            use["capacity_cfm", zone, None] += rack["cfm"]
        for zone in ancestry(self.zones, run.get("liquid_zone")):
            use["capacity_kw", zone, None] += rack["liquid"]
        for failed in self.failures:
            live = self._live((standing or {}).get("feeds") or run.get("feeds", ()), failed)
            for node in itertools.chain(*live):
                use["node", node, failed] += rack["kw"] / len(live)
        return {key: amount for key, amount in use.items() if amount and key in self.limits}

    def _live(self, feeds, failed):
        return [path for feed in feeds if failed not in (path := ancestry(self.nodes, feed))]

    def _total(self, uses):
        total = Counter()
        for use in uses:
            total.update(use)
        return total

    def _planned(self, place):
        halls, pods, pod = self.scenario.get("only_halls"), self.scenario.get("only_pods"), self.runs[place].get("pod")
        beside = pod is None and any(r.get("pod") in (pods or ()) and r["hall"] == place[0] for r in self.runs.values())
        return (not halls or place[0] in halls) and (not pods or pod in pods or beside)

    def _stands(self, place, rack):
        run = self.runs[place]
        feeds = min(len(self._live(run.get("feeds", ()), failed)) for failed in self.failures)
        return not (
            run.get("blocked")
            or not self._planned(place)
            or rack["kw"] > exact(run.get("max_kw", 10**9))
            or rack["kg"] > run.get("max_kg", math.inf)
            or (not self.scenario.get("replace_cabinets") and self._outgrows(run, rack))
            or (rack["liquid"] and "liquid_zone" not in run)
            or (self.zones and "air_zone" not in run)
            or (self.nodes and not run.get("feeds"))
            or (self.nodes and self.scenario.get("redundancy", True) and feeds < rack["feeds"])
            or ("build" in rack and self.site.get("pods") and "pod" not in run)
            or self.overloaded & self._use(place, rack).keys()
        )

    def _outgrows(self, run, rack):
        height, load = (42, rack["kg"]) if "support" in rack else (rack.get("u", 0), rack.get("payload", 0))
        return height > run.get("cabinet_u", math.inf) or load > run.get("cabinet_max_kg", math.inf)

    def new_racks(self):
        for build in self.builds.values():
            caps = [build.get("gpu_cap_watts")]
            if self.scenario.get("choose_caps") and caps == [None]:
                caps += [watts for watts, _ in self.profiles[build["server_profile"]]["cap_curve"][:-1]]
            for cap, servers in itertools.product(caps, range(build.get("min_servers", 1), build["max_servers"] + 1)):
                if rack := self._built(build, servers, cap):
                    yield rack
        for rule in self.scenario.get("support", ()):
            yield self._plain(rule) | {"support": rule["name"]}

    def _movings(self):
        movable = [place for place, rack in self.existing.items() if rack.get("movable") and self._planned(place)]
        empty = [place for place in self.runs if place not in self.existing]
        for count in range(self.scenario.get("max_moves", 0) + 1):
            for origins, places in itertools.product(
                itertools.combinations(movable, count), itertools.permutations(empty, count)
            ):
                moves = dict(zip(origins, places, strict=True))
                if all(self._may_move(origin, place) for origin, place in moves.items()):
                    yield moves

    def _may_move(self, origin, place):
        rack = self._plain(self.existing[origin])
        return self._stands(place, rack) and not (
            rack["gpus"] and self.runs[origin].get("pod") != self.runs[place].get("pod")
        )

    def _within(self, total):
        return all(load <= self.limits[key] or key in self.overloaded for key, load in total.items())

    def layouts(self):
        """Every layout within the physical limits, as (moves, {place: rack})."""
        racks = list(self.new_racks())
        options = {p: [(rack, self._use(p, rack)) for rack in racks if self._stands(p, rack)] for p in self.runs}
        for moves in self._movings():
            uses = (
                self._use(moves.get(place, place), self._plain(rack), None if place in moves else rack)
                for place, rack in self.existing.items()
            )
            taken = {moves.get(place, place) for place in self.existing}
            if self._within(total := self._total(uses)):
                for layout in self._fill([p for p in self.runs if p not in taken], options, total):
                    yield moves, layout

    def _fill(self, places, options, total):
        if not places:
            yield {}
            return
        yield from self._fill(places[1:], options, total)
        for rack, use in options[places[0]]:
            more = {key: total.get(key, 0) + amount for key, amount in use.items()}
            if self._within(more):
                for layout in self._fill(places[1:], options, {**total, **more}):
                    yield {places[0]: rack, **layout}

    def _area(self, place, scope):
        pod = self.runs[place].get("pod") if self.site.get("pods") else "all"
        return {"site": "", "hall": place[0], "row": place[:2], "pod": pod}[scope]

    def _gpus(self, layout, scope):
        return +self._total({self._area(place, scope): rack["gpus"]} for place, rack in layout.items())

    def keeps_rules(self, layout):
        scenario, built = self.scenario, {place: rack for place, rack in layout.items() if "build" in rack}
        for rule in scenario.get("support", ()):
            have = Counter(
                self._area(p, rule["scope"]) for p, rack in layout.items() if rack.get("support") == rule["name"]
            )
            steps = rule.get("steps") or [(count * rule["per_gpus"], count) for count in range(len(layout) + 1)]
            for area, gpus in self._gpus(layout, rule["scope"]).items():
                if not any(gpus <= most and have[area] >= racks for most, racks in steps):
                    return False
        servers = self._total(
            {rack["build"]: rack["servers"], rack["profile"]: rack["servers"]} for rack in built.values()
        )
        pods = {(self._area(place, "pod"), rack["profile"]) for place, rack in built.items()}
        pins = [(layout.get((pin["hall"], pin["row"], pin["number"]), {}), pin) for pin in scenario.get("pins", ())]
        return (
            all(b.get("at_least", 0) <= servers[name] <= b.get("supply", math.inf) for name, b in self.builds.items())
            and all(servers[row["server_profile"]] <= row["servers"] for row in scenario.get("profile_supply", ()))
            and not any(gpus % scenario.get("block_gpus", 1) for gpus in self._gpus(layout, "pod").values())
            and not (scenario.get("uniform_pods") and len(pods) > len({pod for pod, _ in pods}))
            and len({(rack["build"], rack["cap"]) for rack in built.values()})
            == len({r["build"] for r in built.values()})
            and all(rack.get(key) == pin.get(key) for rack, pin in pins for key in ("build", "servers", "support"))
            and scenario.get("target_gpus") in (None, sum(rack["gpus"] for rack in built.values()))
        )

    def _holds(self, layout, order):
        pinned = {(pin["hall"], pin["row"], pin["number"]) for pin in self.scenario.get("pins", ())}
        alike = (
            p for p, r in layout.items() if (r.get("build"), r.get("servers")) == (order["build"], order["servers"])
        )
        return (
            max(Counter(self._area(p, order["scope"]) for p in alike if p not in pinned).values(), default=0)
            >= order["racks"]
        )

    def best(self):
        """The best layout's score, or None if no layout keeps the rules. At most one order is understood."""
        return max((self._score(*each) for each in self.layouts() if self.keeps_rules(each[1])), default=None)

    def _score(self, moves, layout):
        gpus = sum(rack["gpus"] for rack in layout.values())
        objective = {
            "gpus": (gpus,),
            "racks": (sum("build" in rack for rack in layout.values()),),
            "throughput": (round(sum(rack.get("throughput", 0) for rack in layout.values()), 1),),
            "target": (-len(self._gpus(layout, "pod")), -len(self._gpus(layout, "hall"))),
        }[self.scenario.get("objective", "gpus")]
        ordered = any(self._holds(layout, order) for order in self.scenario.get("orders", ()))
        return ordered, objective, gpus, -len(moves), -len(layout)
