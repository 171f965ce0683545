"""A three-tier Ethernet Clos: rack switches, full bisection within a zone, and an oversubscribed core between zones."""

import heapq
import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import groupby

import numpy as np

from optimizer.cluster.settings import SwitchModel, Unbuildable
from optimizer.cluster.topology import CORE, LEAF, SPINE, Host, Indexes, Links, Switch, Topology, ranks_within
from optimizer.site.amounts import ceil_div

# Spines and cores come in pairs at least, so that one may fail.
FEWEST_SWITCHES = 2


@dataclass(frozen=True)
class Clos:
    leaf: SwitchModel
    spine: SwitchModel
    core: SwitchModel
    link_gbps: int
    links_per_gpu: int
    oversubscription: Fraction
    uplink_ratio: Fraction = Fraction(1)
    most_zone_leaves: int | None = None
    # Each way in which a rack may be filled: its GPUs, and its leaves. Or else the same of each bundle, or full leaf.
    rack_shapes: tuple[tuple[int, int], ...] = ()

    @property
    def leaf_downlinks(self) -> int:
        return self.leaf.ports_at(self.link_gbps) // (1 + self.uplink_ratio)

    @property
    def spine_downlinks(self) -> int:
        """The rest of its ports are kept for the core."""
        return self.spine.ports_at(self.link_gbps) * self.oversubscription // (self.oversubscription + 1)

    @property
    def zone_leaves(self) -> int:
        """Every leaf of a zone reaches every spine of it, so a spine's ports limit the zone."""
        return min(self.spine_downlinks, self.most_zone_leaves or self.spine_downlinks)

    @property
    def one_zone_gpus(self) -> int:
        return max((self.zone_leaves * gpus // leaves for gpus, leaves in self.rack_shapes), default=0)

    @property
    def full_leaf(self) -> tuple[int, int]:
        """The shape of a leaf that single servers fill."""
        return self.leaf_downlinks // self.links_per_gpu, 1

    @property
    def has_full_leaves(self) -> bool:
        return self.full_leaf in self.rack_shapes

    def leaves_for(self, rack_gpus: int) -> int:
        return ceil_div(rack_gpus * self.links_per_gpu, self.leaf_downlinks)

    def spines_for(self, gpus: int) -> int:
        """The fewest spines of a pod, if all its racks are alike and every leaf has equal links to each spine."""
        counts = []
        for rack_gpus, rack_leaves in self.rack_shapes:
            uplinks = math.ceil(ceil_div(rack_gpus * self.links_per_gpu, rack_leaves) * self.uplink_ratio)
            zones, rest = divmod(ceil_div(gpus, rack_gpus) * rack_leaves, self.zone_leaves)
            full, last = (_even_spines(leaves, uplinks, self.spine_downlinks) for leaves in (self.zone_leaves, rest))
            counts.append(zones * full + last)
        return min(counts, default=0)

    def cores_for(self, uplinks: Fraction | int) -> int:
        return max(FEWEST_SWITCHES, math.ceil(Fraction(uplinks) / self.core.ports_at(self.link_gbps)))

    def design(self, hosts: Sequence[Host], leaves_in_rack: Mapping[int, int]) -> Topology:
        switches, server_links, bundles = self._connect_hosts(hosts, leaves_in_rack)
        downlinks = np.bincount(server_links.upper, minlength=len(switches))
        links: list[Links] = []
        zones: list[tuple[Indexes, int]] = []  # its spines, and the uplinks of each
        for area, leaves, fewest in self._zones(switches, bundles, downlinks):
            count, uplinks = self._size_zone(downlinks[leaves], fewest)
            spines = len(switches) + np.arange(count)
            lower = np.repeat(leaves, uplinks)
            port, spine = np.divmod(np.arange(len(lower)), count)
            links.append(Links(lower, downlinks[lower] + ranks_within(lower), spines[spine], port))
            for leaf in leaves:
                switches[leaf] = switches[leaf]._replace(zone=len(zones))
            switches += [Switch(SPINE, self.spine, area, zone=len(zones))] * count
            zones.append((spines, math.ceil(int(downlinks[leaves].sum()) / (self.oversubscription * count))))
        if len(zones) > 1:
            count, core_links = self._connect_zones(zones, len(switches))
            links.append(core_links)
            switches += [Switch(CORE, self.core)] * count
        return Topology(switches, server_links, Links.join(links), self.link_gbps, self.links_per_gpu)

    def _connect_hosts(
        self, hosts: Sequence[Host], leaves_in_rack: Mapping[int, int]
    ) -> tuple[list[Switch], Links, list[Hashable]]:
        """A rack or bundle shares its NICs evenly among its own leaves. Other leaves fill up one by one.

        The last list is equal for the leaves that belong in one zone.
        """
        groups: dict[tuple[str, int | None, Hashable], list[int]] = defaultdict(list)
        for index, host in sorted(enumerate(hosts), key=lambda pair: pair[1].stage):
            groups[(host.area, host.rack, None) if leaves_in_rack else (host.area, None, host.bundle)].append(index)
        leaves, bundles, owners, uppers = list[Switch](), list[Hashable](), list[int](), list[int]()
        for (area, rack, bundle), members in groups.items():
            nics = [index for index in members for _ in range(hosts[index].gpus * self.links_per_gpu)]
            shared, first, host = rack is None and bundle is None, len(leaves), hosts[members[0]]
            count = ceil_div(len(nics), self.leaf_downlinks) if rack is None else leaves_in_rack[rack]
            each = self.leaf_downlinks if shared else ceil_div(len(nics), count)
            owners += nics
            uppers += [first + nic // each for nic in range(len(nics))]
            for leaf in range(first, uppers[-1] + 1):
                stage = hosts[nics[(leaf - first) * each]].stage
                leaves.append(Switch(LEAF, self.leaf, area, rack, unit=leaf if shared else first, stage=stage))
                bundles.append(host.lineup or host.bundle or leaf)
        owner, upper = np.array(owners, dtype=np.int64), np.array(uppers, dtype=np.int64)
        return leaves, Links(owner, ranks_within(owner), upper, ranks_within(upper)), bundles

    def _zones(
        self, leaves: Sequence[Switch], bundles: Sequence[Hashable], downlinks: Indexes
    ) -> list[tuple[str | None, Indexes, int]]:
        """Each zone's area, leaves and fewest spines. A pod is one zone unless it has too many leaves."""
        by_area = defaultdict[str | None, list[list[int]]](lambda: [[]])
        in_time = sorted(range(len(leaves)), key=lambda index: leaves[index].stage)
        for (area, _), run in groupby(in_time, key=lambda index: (leaves[index].area, bundles[index])):
            zones, bundle = by_area[area], list(run)
            if len(bundle) <= self.zone_leaves < len(zones[-1]) + len(bundle):
                zones.append([])
            for index in bundle:
                if len(zones[-1]) == self.zone_leaves:
                    zones.append([])
                zones[-1].append(index)
        return [
            (area, np.array(zone), self.spines_for(int(downlinks[zone].sum()) // self.links_per_gpu))
            for area, zones in by_area.items()
            for zone in zones
        ]

    def _size_zone(self, downlinks: Indexes, fewest: int) -> tuple[int, Indexes]:
        """The spines of a zone, and each leaf's uplinks: equal to every spine where ports allow, else at least one."""
        ratio = self.uplink_ratio
        wanted = -(-downlinks * ratio.numerator // ratio.denominator)
        free = self.leaf.ports_at(self.link_gbps) - downlinks
        most = max(FEWEST_SWITCHES, int(wanted.max()))
        for count in range(min(most, max(FEWEST_SWITCHES, fewest)), most):
            for uplinks in (-(-wanted // count) * count, np.maximum(wanted, count)):
                if (uplinks <= free).all() and uplinks.sum() <= count * self.spine_downlinks:
                    return count, uplinks
        return most, np.full_like(wanted, most)

    def _connect_zones(self, zones: Sequence[tuple[Indexes, int]], first: int) -> tuple[int, Links]:
        """Every zone takes the cores in the same order first, so that any two zones share one."""
        ports = self.core.ports_at(self.link_gbps)
        if len(zones) > ports:
            raise Unbuildable(
                f"The fabric has {len(zones):,} zones, and a {self.core.name} can join only {ports:,}. "
                "Choose a core switch with more ports, or use larger pods."
            )
        totals = [len(spines) * each for spines, each in zones]
        count = self.cores_for(sum(totals))
        loads = [(sum(total > core for total in totals), core) for core in range(count)]
        heapq.heapify(loads)
        cores = []
        for total in totals:
            cores += list(range(min(total, count)))
            for _ in range(total - count):
                load, core = loads[0]
                heapq.heapreplace(loads, (load + 1, core))
                cores.append(core)
        lower = np.concatenate([np.repeat(spines, each) for spines, each in zones])
        upper = first + np.array(cores, dtype=np.int64)
        return count, Links(lower, self.spine_downlinks + ranks_within(lower), upper, ranks_within(upper))


@lru_cache(maxsize=65_536)
def _even_spines(leaves: int, uplinks: int, ports: int) -> int:
    if not leaves:
        return 0
    return max(FEWEST_SWITCHES, ceil_div(uplinks, ports // leaves))
