"""Where a plan meets its site: the positions under its racks, the limits above them, and which limits bind."""

import math
from collections.abc import Iterator
from functools import cached_property

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.guesses import free_spans
from inventory.sitefile.positions import SpanIndex

# A limit's kind, name and hall, as in a plan's `limits`.
Key = tuple[str, str, str | None]
POWER_KINDS = ("hall_power", "power")
NEARLY_FULL = 0.95


def key_of(limit: Record) -> Key:
    return limit["kind"], limit["name"], limit["hall"]


class Ground:
    def __init__(self, document: Document, plan: Document) -> None:
        self.document, self.plan = document, plan
        self.scenario: Record = document.get("scenario") or {}
        self._runs = SpanIndex(document.get("positions", ()))
        self._moves = {move["rack"]: move for move in plan["moves"]}
        self._parents = {
            table: {record["name"]: record.get("parent") for record in document.get(table, ())}
            for table in ("power_nodes", "cooling_zones")
        }
        self.limits = {key_of(limit): limit for limit in plan["limits"]}
        self.stops = {stop["kind"] for stop in plan["next_server"]}
        self.placed = [(rack, self.span_at(rack)) for rack in (*plan["racks"], *plan["moves"])]

    def named(self, table: str) -> dict[str, Record]:
        return {record["name"]: record for record in self.document.get(table, ())}

    def span_at(self, place: Record) -> Record:
        return self._runs.find(place["hall"], place["row"], place["number"]) or {}

    @cached_property
    def open_runs(self) -> list[Record]:
        """Those where the plan puts a rack, or might."""
        halls, pods = self.scenario.get("only_halls"), self.scenario.get("only_pods")
        free = [run for run, _ in free_spans(self.document, self.document.get("positions", []))]
        chosen = [run for run in free if (not halls or run["hall"] in halls) and (not pods or run.get("pod") in pods)]
        return list({id(run): run for run in (*chosen, *(run for _, run in self.placed))}.values())

    def above(self, run: Record) -> set[Key]:
        """The limits that a rack on these positions presses on."""
        keys: set[Key] = {("hall_power", run["hall"], None), ("hall_cooling", run["hall"], None)}
        keys.add(("row_weight", run["row"], run["hall"]))
        for feed in run.get("feeds", ()):
            keys.update(("power", name, None) for name in self._path("power_nodes", feed))
        for kind, zone in (("cooling", "air_zone"), ("cooling", "liquid_zone"), ("airflow", "air_zone")):
            keys.update((kind, name, None) for name in self._path("cooling_zones", run.get(zone)))
        return {key for key in keys if key in self.limits}

    def above_rack(self, rack: Record) -> set[Key]:
        """For an existing rack, once the plan is carried out. Its own feeds stay behind when it moves."""
        if move := self._moves.get(rack["name"]):
            return self.above(self.span_at(move))
        return self.above(self.span_at(rack) | {name: rack[name] for name in ("hall", "row", "feeds") if name in rack})

    def _path(self, table: str, name: str | None) -> Iterator[str]:
        while name is not None:
            yield name
            name = self._parents[table].get(name)

    def headroom(self, key: Key) -> float:
        """Normally, or in the worst failure."""
        limit = self.limits[key]
        return min(case["headroom"] for case in (limit, limit["failure"]) if case)

    @cached_property
    def binding(self) -> set[Key]:
        """The limits over open positions that have no room for the least that the plan could grow by.

        One that is wrong by a little changes the answer: upward it lets more in, and downward it is overloaded.
        """
        within_reach = set[Key]().union(*map(self.above, self.open_runs))
        largest_kw = max((rack["power_kw"] for rack in self.plan["racks"]), default=math.inf)
        step_kw = self._step_kw()

        def binds(key: Key) -> bool:
            limit, stops = self.limits[key], key[0] in self.stops
            if limit["unit"] != "kW":
                return stops or limit["used"] >= NEARLY_FULL
            return self.headroom(key) < (max(step_kw, largest_kw) if stops else step_kw)

        return set(filter(binds, within_reach))

    def _step_kw(self) -> float:
        """One more rack or block of the hungriest build, with the support racks that it may call for."""
        profiles, frames, watts = self.named("server_profiles"), self.named("rack_types"), [0.0]
        for build in self.scenario.get("builds", ()):
            profile = profiles[build["server_profile"]]
            servers = max(1, build.get("min_servers", 1), -(-self.scenario.get("block_gpus", 1) // profile["gpus"]))
            each = profile["gpus"] * build.get("gpu_cap_watts", profile["gpu_watts"]) + profile["other_watts"]
            watts.append(servers * each + frames[build["rack_type"]].get("overhead_watts", 0))
        support = self.scenario.get("support", ()) if "support" in self.stops else ()
        return max(watts) / 1000 + sum(rule["power_kw"] for rule in support)
