"""A rail-optimised fat tree with full bisection, from one switch model."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from optimizer.cluster.settings import SwitchModel
from optimizer.cluster.topology import CORE, LEAF, SPINE, Host, Links, Switch, Topology, ranks_within
from optimizer.site.amounts import ceil_div


@dataclass(frozen=True)
class FatTree:
    model: SwitchModel
    link_gbps: int
    links_per_gpu: int
    rails: int
    most_servers: int | None = None  # on a leaf, where whole lineups or NVLink domains cannot fill it

    @property
    def half(self) -> int:
        """The ports that face down on every switch below the top, and as many face up."""
        return self.model.ports_at(self.link_gbps) // 2

    @property
    def downlinks(self) -> int:
        """The ports of a leaf that servers can take. It needs no more uplinks than that."""
        return self.most_servers or self.half

    @property
    def unit_leaves(self) -> int:
        return self.rails * self.links_per_gpu

    @property
    def unit_gpus(self) -> int:
        """A scalable unit: one leaf for each rail, and as many servers as a leaf has ports for."""
        return self.rails * self.downlinks

    @property
    def two_tier_gpus(self) -> int:
        return 2 * self.half // self.unit_leaves * self.unit_gpus

    def leaves(self, gpus: int) -> int:
        """A partly filled unit is built like a full one."""
        return ceil_div(gpus, self.unit_gpus) * self.unit_leaves

    def tier_sizes(self, leaves: int) -> list[int]:
        """The switches of each tier, from the leaves up."""
        if not leaves:
            return []
        if leaves <= 2 * self.half:
            # Every leaf has the same number of links to every spine.
            each = ((spines, ceil_div(self.downlinks, spines)) for spines in range(1, self.half + 1))
            return [leaves, next(n for n, links in each if n * links <= self.half and leaves * links <= 2 * self.half)]
        if leaves <= 2 * self.half**2:
            spines = ceil_div(leaves * self.downlinks, self.half)
            return [leaves, spines, ceil_div(spines, 2)]
        sizes, span = [leaves], 1
        while leaves > 2 * self.half * span:
            sizes.append(leaves)
            span *= self.half
        return [*sizes, ceil_div(leaves, 2)]

    def design(self, hosts: Sequence[Host]) -> Topology:
        switches, server_links = self._connect_hosts(hosts)
        sizes, links, first = self.tier_sizes(len(switches)), [], 0
        uplinks = self.half if len(sizes) > 3 else self.downlinks
        if len(sizes) == 2:
            uplinks = ceil_div(uplinks, sizes[1]) * sizes[1]
        for zone, count in enumerate(self._zone_sizes(switches, sizes)):
            leaves = switches[first : first + count] = [
                leaf._replace(zone=zone) for leaf in switches[first : first + count]
            ]
            spines = sizes[1] if len(sizes) == 2 else ceil_div(count * uplinks, self.half)
            lower, port = np.divmod(np.arange(count * uplinks), uplinks)
            upper_port, upper = np.divmod(np.arange(count * uplinks), spines)
            links.append(Links(first + lower, self.half + port, len(switches) + upper, upper_port))
            # Each spine stands with the leaves that it matches, so most of its cables stay in their pod.
            twins = (leaves[index * count // spines] for index in range(spines))
            switches += [(twin if twin.stage == leaves[0].stage else leaves[0])._replace(tier=SPINE) for twin in twins]
            first += count
        below = len(switches) - first
        for tier in range(CORE, len(sizes)):
            top = tier == len(sizes) - 1
            size = ceil_div(below, 2) if top else below
            links.append(self._connect_tier(len(switches) - below, below, size, below if top else self.half**tier))
            switches += [Switch(tier, self.model)] * size
        return Topology(switches, server_links, Links.join(links), self.link_gbps, self.links_per_gpu)

    def _zone_sizes(self, leaves: Sequence[Switch], sizes: Sequence[int]) -> list[int]:
        """A later period starts a zone of its own, so that its spines can wait, once the last reaches every core."""
        if len(sizes) == 2:
            return [len(leaves)]
        cores, zones = ceil_div(sizes[1] + len({leaf.stage for leaf in leaves}), 2), [0]
        for before, leaf in zip([leaves[0], *leaves], leaves, strict=False):
            may_end = len(sizes) == 3 and leaf.stage != before.stage and zones[-1] * self.downlinks >= cores
            if may_end or zones[-1] == self.half:
                zones.append(0)
            zones[-1] += 1
        return zones

    def _connect_hosts(self, hosts: Sequence[Host]) -> tuple[list[Switch], Links]:
        """NIC n of every server in a unit goes to the unit's leaf n. The leaves are in the order in which they come."""
        by_area = defaultdict(list)
        for index, host in enumerate(hosts):
            by_area[host.area].append(index)
        owners, ports, units = list[int](), list[int](), list[tuple[int, str]]()
        unit_ports = self.unit_leaves * self.downlinks
        for area, members in by_area.items():
            first = len(units) * unit_ports
            for index, start in self._first_ports(hosts, members):
                end = first + start + hosts[index].gpus * self.links_per_gpu
                owners += [index] * (end - first - start)
                ports += range(first + start, end)
                units += [(hosts[index].stage, area)] * (ceil_div(end, unit_ports) - len(units))
        order = sorted(range(len(units)), key=lambda unit: units[unit][0])
        leaves = [
            Switch(LEAF, self.model, units[unit][1], unit=rank, stage=units[unit][0])
            for rank, unit in enumerate(order)
            for _ in range(self.unit_leaves)
        ]
        owner, (position, rail) = np.array(owners), np.divmod(np.array(ports), self.unit_leaves)
        unit, port = np.divmod(position, self.downlinks)
        return leaves, Links(owner, ranks_within(owner), np.argsort(order)[unit] * self.unit_leaves + rail, port)

    def _first_ports(self, hosts: Sequence[Host], members: list[int]) -> Iterator[tuple[int, int]]:
        """Each server's first port, counted through its area. A bundle starts a new unit rather than take two."""
        nics, firsts = Counter[Hashable](), dict[Hashable, int]()
        for index in members:
            if (bundle := hosts[index].bundle) is not None:
                nics[bundle] += hosts[index].gpus * self.links_per_gpu
                firsts.setdefault(bundle, index)

        def key(index: int) -> tuple[int, ...]:
            # Larger servers first, so that smaller ones do not shift them off their rails.
            first = firsts.get(hosts[index].bundle, index)
            return hosts[index].stage, -hosts[first].gpus, -nics[hosts[index].bundle], first, -hosts[index].gpus

        port, unit_ports = 0, self.unit_leaves * self.downlinks
        for (_, bundle), run in groupby(sorted(members, key=key), lambda n: (hosts[n].stage, hosts[n].bundle)):
            indexes = list(run)
            if hosts[indexes[0]].gpus % self.rails == 0:
                port += -port % self.unit_leaves
            if port % unit_ports + nics[bundle] > unit_ports:
                port += -port % unit_ports
            for index in indexes:
                yield index, port
                port += hosts[index].gpus * self.links_per_gpu

    def _connect_tier(self, first: int, below: int, above: int, span: int) -> Links:
        """Deals the uplinks of each `span` switches in turn to the switches over them."""
        lower, port = np.divmod(np.arange(below * self.half), self.half)
        start = lower // span * span
        width = np.minimum(span, below - start) if span < below else above
        upper_port, upper = np.divmod((lower - start) * self.half + port, width)
        return Links(first + lower, self.half + port, first + below + start + upper, upper_port)
