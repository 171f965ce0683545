"""The GPUs that are lost if one power node, cooling zone or switch fails."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from optimizer.cluster.cabling import Cabling
from optimizer.cluster.topology import CORE, LEAF, SPINE
from optimizer.site.planned import PlannedSite
from optimizer.site.problem import Hookup, Place, Problem


def blast_radius(site: PlannedSite, cabling: Cabling | None) -> list[dict[str, Any]]:
    """Largest first. `gpus` counts those that stop and those that are `cut_off` from the fabric."""
    # Racks on one hookup fail together. Their GPUs are counted by the feeds that they need.
    gpus: dict[Hookup, Counter[int]] = defaultdict(Counter)
    places = defaultdict(list)
    for rack in site.racks.values():
        # An air-cooled rack does not depend on the liquid loop at its position.
        hookup = rack.hookup if rack.load.liquid else rack.hookup._replace(liquid_zone=None)
        gpus[hookup][rack.feeds_needed] += rack.gpus
        places[hookup].append(rack.place)
    fabric, entries = _Fabric(cabling) if cabling else None, []
    for kind, name, stopped, slowed in _failures(site.problem, gpus):
        cut_off = fabric.cut_off({place for hookup in stopped for place in places[hookup]}) if fabric else 0
        lost = sum(gpus[hookup].total() for hookup in stopped) + cut_off
        entries.append({"kind": kind, "name": name, "gpus": lost, "cut_off": cut_off, "slowed": slowed})
        if kind == "power" and name in site.problem.power.common:
            entries[-1]["common"] = True
    entries += fabric.switch_failures() if fabric else ()
    return sorted(entries, key=lambda entry: (-entry["gpus"], -entry["slowed"]))


def _failures(problem: Problem, gpus: Mapping[Hookup, Counter[int]]) -> Iterator[tuple[str, str, list[Hookup], int]]:
    """Each power node and cooling zone, with the hookups that stop if it fails and the GPUs that slow down."""
    power, zones = problem.power, problem.zone_paths
    dark, hot, slowed = defaultdict(list), defaultdict(list), Counter[str]()
    for hookup, by_feeds_needed in gpus.items():
        for node in power.spread(hookup.feeds).normal:
            if live := power.live_feeds(hookup.feeds, node):
                slowed[node] += sum(count for needed, count in by_feeds_needed.items() if needed > len(live))
            else:
                dark[node].append(hookup)
        for zone in {*zones.get(hookup.air_zone or "", ()), *zones.get(hookup.liquid_zone or "", ())}:
            hot[zone].append(hookup)
    yield from (("power", node, dark[node], slowed[node]) for node in power.paths)
    yield from (("cooling", zone, hot[zone], 0) for zone in zones)


class _Fabric:
    def __init__(self, cabling: Cabling) -> None:
        self.servers, self.topology, self.names = cabling.servers, cabling.topology, cabling.switch_names
        self.switches_at: dict[Place, list[int]] = defaultdict(list)
        for index, place in enumerate(cabling.switch_places):
            self.switches_at[place].append(index)
        by_leaf, by_zone = self.topology.servers_below
        self.below_leaf = {leaf: set(servers) for leaf, servers in by_leaf.items()}
        self.below_zone = {zone: set(servers) for zone, servers in by_zone.items()}
        self.peers = Counter(self._peer_group(index) for index in range(len(self.topology.switches)))

    def cut_off(self, stopped: set[Place]) -> int:
        """GPUs that still run, but lose a leaf, all their spines, or the core that joins them to the largest zone."""
        down = [switch for place in stopped for switch in self.switches_at.get(place, ())]
        lost: set[int] = set().union(*(self.below_leaf.get(switch, ()) for switch in down))
        gone = [group for group, count in Counter(map(self._peer_group, down)).items() if count == self.peers[group]]
        lost = lost.union(*(self.below_zone.get(zone, ()) for tier, zone in gone if tier == SPINE))
        if any(tier >= CORE for tier, _ in gone):
            islands = sorted(self.below_zone.values(), key=lambda servers: self._running(servers - lost, stopped))
            lost = lost.union(*islands[:-1])
        return self._running(lost, stopped)

    def switch_failures(self) -> Iterator[dict[str, Any]]:
        """A server that loses one rail leaves its job, with all its GPUs. Above the leaves, traffic is rerouted."""
        zone_gpus = {zone: self._running(servers, set()) for zone, servers in self.below_zone.items()}
        all_gpus = sum(server.gpus for server in self.servers)
        for index, (switch, name) in enumerate(zip(self.topology.switches, self.names, strict=True)):
            peers, above = self.peers[self._peer_group(index)], zone_gpus.get(switch.zone, all_gpus)
            lost = self._running(self.below_leaf.get(index, ()), set()) if switch.tier == LEAF else above * (peers == 1)
            entry = {"kind": "switch", "name": name, "gpus": lost, "cut_off": lost, "slowed": 0}
            if switch.tier != LEAF:
                entry |= {"slowed": above - lost, "bandwidth_lost": round(1 / peers, 4)}
            yield entry

    def _peer_group(self, index: int) -> tuple[int, int | None]:
        switch = self.topology.switches[index]
        return switch.tier, switch.zone

    def _running(self, servers: Iterable[int], stopped: set[Place]) -> int:
        return sum(self.servers[index].gpus for index in servers if self.servers[index].place not in stopped)
