"""A fabric as switches and links, before anything has a place on the floor."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optimizer.cluster.settings import SwitchModel

Indexes = NDArray[np.int64]

LEAF, SPINE, CORE = 0, 1, 2
# Only a fat tree too large for three tiers has "super" switches.
TIER_NAMES = ("leaf", "spine", "core", "super")


class Host(NamedTuple):
    """A server as the fabric sees it."""

    area: str  # the pod, or hall, whose racks hold its switches
    rack: int
    gpus: int
    stage: int = 1  # when it comes
    bundle: Hashable = None  # equal for the servers that stay on one group of leaves
    lineup: Hashable = None


class Switch(NamedTuple):
    tier: int
    model: SwitchModel
    area: str | None = None  # None: anywhere on the site
    rack: int | None = None  # the GPU rack of a top-of-rack switch
    unit: int | None = None  # leaves that serve the same servers share it, and spines that stand with them
    zone: int | None = None  # spines share it with the leaves below them
    stage: int = 1  # of a leaf: that of its unit's first server

    @property
    def tier_name(self) -> str:
        return TIER_NAMES[min(self.tier, len(TIER_NAMES) - 1)]


class Links(NamedTuple):
    """One entry for each cable. Ports count from 0."""

    lower: Indexes
    lower_port: Indexes
    upper: Indexes
    upper_port: Indexes

    @classmethod
    def join(cls, parts: Sequence["Links"]) -> "Links":
        return cls._make(np.concatenate([np.zeros(0, np.int64), *(part[i] for part in parts)]) for i in range(4))

    @property
    def size(self) -> int:
        return len(self.lower)


def ranks_within(owners: Indexes) -> Indexes:
    """For each entry, how many earlier entries have the same owner: the next free port."""
    order = np.argsort(owners, kind="stable")
    ranks = np.empty_like(owners)
    ranks[order] = np.arange(len(owners)) - np.searchsorted(owners[order], owners[order])
    return ranks


@dataclass(frozen=True, eq=False)
class Topology:
    switches: list[Switch]
    server_links: Links  # from a host and its NIC port up to a leaf
    switch_links: Links
    link_gbps: int
    links_per_gpu: int

    @cached_property
    def tiers(self) -> Indexes:
        return np.array([switch.tier for switch in self.switches], dtype=np.int64)

    @cached_property
    def stages(self) -> Indexes:
        """A switch comes with the first that hangs on it, so no link ever moves. Cores wait for a second zone."""
        links, leaves = self.switch_links, [switch for switch in self.switches if switch.tier == LEAF]
        stages = np.array([switch.stage for switch in self.switches], dtype=np.int64)
        stages[self.tiers != LEAF] = max(leaf.stage for leaf in leaves)
        for tier in range(SPINE, int(self.tiers.max()) + 1):
            up = self.tiers[links.upper] == tier
            np.minimum.at(stages, links.upper[up], stages[links.lower[up]])
        zones = {leaf.zone: leaf.stage for leaf in sorted(leaves, key=lambda leaf: -leaf.stage)}
        return np.where(self.tiers >= CORE, np.maximum(stages, sorted(zones.values())[:2][-1]), stages)

    @cached_property
    def servers_below(self) -> tuple[dict[int, list[int]], dict[int | None, list[int]]]:
        """For each leaf and for each zone, the server at the other end of each of its links."""
        by_leaf, by_zone = defaultdict(list), defaultdict(list)
        for server, leaf in zip(self.server_links.lower.tolist(), self.server_links.upper.tolist(), strict=True):
            by_leaf[leaf].append(server)
            by_zone[self.switches[leaf].zone].append(server)
        return dict(by_leaf), dict(by_zone)

    def first_leaves(self) -> Iterator[tuple[int, Switch]]:
        """Each server, with the leaf on its first port."""
        links, first = self.server_links, self.server_links.lower_port == 0
        leaves = (self.switches[leaf] for leaf in links.upper[first].tolist())
        return zip(links.lower[first].tolist(), leaves, strict=True)

    def counts(self) -> dict[str, int]:
        return dict.fromkeys(TIER_NAMES[:3], 0) | Counter(switch.tier_name for switch in self.switches)

    def is_even(self) -> bool:
        """Whether each leaf, and each zone, has the same number of links to every switch above it that it reaches."""
        links = self.switch_links
        groups = np.array([-1 - (each.zone or 0) if each.tier == SPINE else n for n, each in enumerate(self.switches)])
        pairs, counts = np.unique(groups[links.lower] * len(self.switches) + links.upper, return_counts=True)
        return not (np.diff(counts)[np.diff(pairs // len(self.switches)) == 0]).any()

    def links_at(self, ends: Indexes) -> Indexes:
        """For each switch, how often it is among these cable ends."""
        return np.bincount(ends, minlength=len(self.switches))
