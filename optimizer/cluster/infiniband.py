"""A rail-optimised fat tree with full bisection, from one switch model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from optimizer.cluster.settings import SwitchModel
from optimizer.cluster.topology import LEAF, SPINE, Host, Links, Switch, Topology, ranks_within
from optimizer.site.amounts import ceil_div


@dataclass(frozen=True)
class FatTree:
    model: SwitchModel
    link_gbps: int
    links_per_gpu: int
    rails: int

    @property
    def half(self) -> int:
        """The ports that face down on every switch below the top, and as many face up."""
        return self.model.ports_at(self.link_gbps) // 2

    @property
    def unit_leaves(self) -> int:
        return self.rails * self.links_per_gpu

    @property
    def unit_gpus(self) -> int:
        """A scalable unit: one leaf for each rail, and as many servers as a leaf has ports for."""
        return self.rails * self.half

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
            # A divisor of the uplinks, so that every leaf has the same number of links to every spine.
            return [leaves, next(n for n in range(ceil_div(leaves, 2), self.half + 1) if self.half % n == 0)]
        sizes, span = [leaves], 1
        while leaves > 2 * self.half * span:
            sizes.append(leaves)
            span *= self.half
        return [*sizes, ceil_div(leaves, 2)]

    def design(self, hosts: Sequence[Host]) -> Topology:
        leaves, server_links = self._connect_hosts(hosts)
        sizes = self.tier_sizes(len(leaves))
        zone_size = self.half if len(sizes) > 2 else len(leaves)
        switches = [leaf._replace(zone=index // zone_size) for index, leaf in enumerate(leaves)]
        links = []
        for tier, size in enumerate(sizes[1:], SPINE):
            below, top = sizes[tier - 1], tier == len(sizes) - 1
            links.append(self._connect_tier(len(switches) - below, below, size, below if top else self.half**tier))
            if tier == SPINE:
                # Each spine stands with the leaves that it matches, so most of its cables stay in their pod.
                twins = [switches[index * below // size] for index in range(size)]
                switches += [twin._replace(tier=SPINE) for twin in twins]
            else:
                switches += [Switch(tier, self.model)] * size
        return Topology(switches, server_links, Links.join(links), self.link_gbps, self.links_per_gpu)

    def _connect_hosts(self, hosts: Sequence[Host]) -> tuple[list[Switch], Links]:
        """NIC n of every server in a unit goes to the unit's leaf n."""
        by_area = defaultdict(list)
        for index, host in enumerate(hosts):
            by_area[host.area].append(index)
        leaves: list[Switch] = []
        links = []
        for area, members in by_area.items():
            # Larger servers first, so that smaller ones do not shift them off their rails.
            members.sort(key=lambda index: -hosts[index].gpus)
            owner = np.repeat(members, [hosts[index].gpus * self.links_per_gpu for index in members])
            position, rail = np.divmod(np.arange(len(owner)), self.unit_leaves)
            unit, port = np.divmod(position, self.half)
            links.append(Links(owner, ranks_within(owner), len(leaves) + unit * self.unit_leaves + rail, port))
            for _ in range(self.leaves(sum(hosts[index].gpus for index in members))):
                leaves.append(Switch(LEAF, self.model, area, unit=len(leaves) // self.unit_leaves))
        return leaves, Links.join(links)

    def _connect_tier(self, first: int, below: int, above: int, span: int) -> Links:
        """Deals the uplinks of each `span` switches in turn to the switches over them."""
        lower, port = np.divmod(np.arange(below * self.half), self.half)
        start = lower // span * span
        width = np.minimum(span, below - start) if span < below else above
        upper_port, upper = np.divmod((lower - start) * self.half + port, width)
        return Links(first + lower, self.half + port, first + below + start + upper, upper_port)
