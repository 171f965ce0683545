"""The GPUs that are lost if one power node, cooling zone or switch fails."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from optimizer.cluster.cabling import Cabling
from optimizer.cluster.servers import Cluster
from optimizer.cluster.topology import CORE, LEAF, SPINE
from optimizer.site.problem import Hookup, Place


def blast_radius(cluster: Cluster, cabling: Cabling | None) -> list[dict[str, Any]]:
    """Largest first. `gpus` counts those that stop and those that are `cut_off` from the fabric."""
    floor, fabric = _Floor(cluster, cabling), _Fabric(cluster, cabling) if cabling else None
    entries = []
    for kind, name, stopped, slowed in (*floor.power_failures(), *floor.cooling_failures()):
        places = {place for hookup in stopped for place in floor.places[hookup]}
        cut_off = fabric.cut_off(places) if fabric else 0
        gpus = sum(floor.gpus[hookup].total() for hookup in stopped) + cut_off
        entries.append({"kind": kind, "name": name, "gpus": gpus, "cut_off": cut_off, "slowed": slowed})
        if kind == "power" and name in cluster.problem.power.common:
            entries[-1]["common"] = True
    entries += fabric.switch_failures() if fabric else ()
    return sorted(entries, key=lambda entry: (-entry["gpus"], -entry["slowed"]))


class _Floor:
    def __init__(self, cluster: Cluster, cabling: Cabling | None) -> None:
        self.problem = problem = cluster.problem
        # For each hookup, its GPUs by the feeds that they need.
        self.gpus: dict[Hookup, Counter[int]] = defaultdict(Counter)
        self.places: dict[Hookup, set[Place]] = defaultdict(set)
        moved = {move.rack: problem.positions[move.place].hookup for move in cluster.plan.moves}
        for rack in problem.racks.values():
            if rack.gpus:
                self.gpus[_cooled(moved.get(rack.name, rack.hookup), rack.load.liquid)][1] += rack.gpus
        for server in cluster.servers:
            hookup = _cooled(problem.positions[server.place].hookup, server.fill.server.liquid)
            self.gpus[hookup][server.fill.feeds_needed] += server.gpus
            self.places[hookup].add(server.place)
        for switches in cabling.racks if cabling else ():
            self.places[_cooled(problem.positions[switches.place].hookup, 0)].add(switches.place)
        self.hookups = list(dict.fromkeys([*self.gpus, *self.places]))

    def power_failures(self) -> Iterator[tuple[str, str, list[Hookup], int]]:
        paths = self.problem.power.paths
        dark, slowed = defaultdict(list), Counter[str]()
        for hookup in self.hookups:
            for node, lost in Counter(node for feed in hookup.feeds for node in paths[feed]).items():
                if left := len(hookup.feeds) - lost:
                    slowed[node] += sum(gpus for needed, gpus in self.gpus[hookup].items() if needed > left)
                else:
                    dark[node].append(hookup)
        return (("power", node, dark[node], slowed[node]) for node in paths)

    def cooling_failures(self) -> Iterator[tuple[str, str, list[Hookup], int]]:
        paths = self.problem.zone_paths
        hot = defaultdict(list)
        for hookup in self.hookups:
            for zone in {*paths.get(hookup.air_zone or "", ()), *paths.get(hookup.liquid_zone or "", ())}:
                hot[zone].append(hookup)
        return (("cooling", zone, hot[zone], 0) for zone in paths)


def _cooled(hookup: Hookup, liquid: int) -> Hookup:
    """An air-cooled rack does not depend on the liquid loop at its position."""
    return hookup if liquid else hookup._replace(liquid_zone=None)


class _Fabric:
    def __init__(self, cluster: Cluster, cabling: Cabling) -> None:
        self.servers, self.topology, self.names = cluster.servers, cabling.topology, cabling.switch_names
        self.switches_at: dict[Place, list[int]] = defaultdict(list)
        for index, place in enumerate(cabling.switch_places):
            self.switches_at[place].append(index)
        self.below_leaf: dict[int, set[int]] = defaultdict(set)
        links = self.topology.server_links
        for server, leaf in zip(links.lower.tolist(), links.upper.tolist(), strict=True):
            self.below_leaf[leaf].add(server)
        self.below_zone: dict[int | None, set[int]] = defaultdict(set)
        for leaf, servers in self.below_leaf.items():
            self.below_zone[self.topology.switches[leaf].zone] |= servers
        self.peers = Counter(self._peer_group(index) for index in range(len(self.topology.switches)))

    def cut_off(self, stopped: set[Place]) -> int:
        """GPUs that still run, but lose a leaf, all their spines, or the core that joins them to the largest zone."""
        down = [switch for place in stopped for switch in self.switches_at.get(place, ())]
        lost: set[int] = set().union(*(self.below_leaf.get(switch, ()) for switch in down))
        gone = [group for group, count in Counter(map(self._peer_group, down)).items() if count == self.peers[group]]
        lost = lost.union(*(self.below_zone[zone] for tier, zone in gone if tier == SPINE))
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
            yield (
                entry
                if switch.tier == LEAF
                else entry | {"slowed": above - lost, "bandwidth_lost": round(1 / peers, 4)}
            )

    def _peer_group(self, index: int) -> tuple[int, int | None]:
        switch = self.topology.switches[index]
        return switch.tier, switch.zone

    def _running(self, servers: Iterable[int], stopped: set[Place]) -> int:
        return sum(self.servers[index].gpus for index in servers if self.servers[index].place not in stopped)
