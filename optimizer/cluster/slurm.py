"""Files for the scheduler and the launcher: Slurm's topology.conf and node list, and a job's host file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from optimizer.cluster.fleet import Fleet
from optimizer.cluster.placement import Placement
from optimizer.cluster.topology import Topology

_LAST_NUMBER = re.compile(r"(.*?)([0-9]+)([^0-9]*)")


def hostlist(names: Iterable[str]) -> str:
    """Slurm's short form: A-[01-04]-s[01-02],A-05-s01. It takes several ranges in a name if one ends it."""
    by_server = _folded((name, "") for name in names)
    whole = [head + tail for head, tail in by_server if not tail.endswith("]")]
    by_rack = _folded((head, tail) for head, tail in by_server if tail.endswith("]"))
    return ",".join([*(head + tail for head, tail in by_rack), *whole])


def _folded(names: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Joins names, each a head and a tail, that differ only in the head's last number. That moves to the tail."""
    groups: dict[tuple[str, int, str], list[str]] = defaultdict(list)
    for head, tail in names:
        start, number, end = match.groups() if (match := _LAST_NUMBER.fullmatch(head)) else (head, "", "")
        groups[start, len(number), end + tail].append(number)
    return [(start, _ranges(numbers) + tail) for (start, _, tail), numbers in groups.items()]


def _ranges(numbers: list[str]) -> str:
    if len(numbers) == 1:
        return numbers[0]
    ranges = []
    for _, stretch in groupby(enumerate(sorted(numbers)), key=lambda pair: int(pair[1]) - pair[0]):
        first, *rest = (number for _, number in stretch)
        ranges.append(f"{first}-{rest[-1]}" if rest else first)
    return f"[{','.join(ranges)}]"


def topology_conf(fleet: Fleet, topology: Topology | None) -> str:
    """Blocks and switches are named after their first hosts, so that the files of several phases can be joined."""
    if any(fleet.servers_in_domain(pool[0].fill) > 1 for pool in fleet.pools.values()):
        return "\n".join([*_blocks(fleet), ""])
    return "\n".join([*_tree(fleet, topology), ""])


def _blocks(fleet: Fleet) -> Iterator[str]:
    """A tree would let Slurm split a job over NVLink domains that could each hold it whole."""
    domains, others = defaultdict[tuple[int, int], list[str]](list), list[str]()
    for server in fleet.servers:
        joined = fleet.servers_in_domain(server.fill) > 1
        (domains[fleet.nvlink_domain(server)] if joined else others).append(server.name)
    blocks = list(domains.values())
    # Slurm refuses a block that is smaller than the base size.
    size = min(len(names) for names in (*blocks, others) if names)
    yield "# For TopologyPlugin=topology/block, which takes Slurm 23.11 or later. Each NVLink domain is a block."
    if others:
        yield "# The other servers follow in blocks of the same size, since a job gets no node outside a block."
        starts = range(0, len(others) - size + 1, size)
        blocks += [others[start : start + size if start != starts[-1] else None] for start in starts]
    yield from (f"BlockName=block-{names[0]} Nodes={hostlist(names)}" for names in blocks)
    yield f"BlockSizes={size}"


def _tree(fleet: Fleet, topology: Topology | None) -> Iterator[str]:
    """Slurm wants a tree, so parallel switches are written as one. With no fabric, pods stand in for them."""
    tree: dict[object, dict[object, list[str]]] = defaultdict(lambda: defaultdict(list))
    if topology:
        for server, leaf in topology.first_leaves():
            tree[leaf.zone][leaf.unit].append(fleet.servers[server].name)
    else:
        for each in fleet.servers:
            tree[each.pod][each.lineup or each.rack].append(each.name)
    yield "# For TopologyPlugin=topology/tree"
    yield from (
        f"SwitchName=unit-{names[0]} Nodes={hostlist(names)}" for zone in tree.values() for names in zone.values()
    )
    zones = [[names[0] for names in zone.values()] for zone in tree.values()]
    for firsts in zones:
        yield f"SwitchName=zone-{firsts[0]} Switches={hostlist(f'unit-{first}' for first in firsts)}"
    if len(zones) > 1:
        yield f"SwitchName=core-{zones[0][0]} Switches={hostlist(f'zone-{firsts[0]}' for firsts in zones)}"


def nodes_conf(fleet: Fleet) -> str:
    """One line for each server profile. Pods and halls are left to topology.conf."""
    lines = ["# Include this in slurm.conf, after GresTypes=gpu. Set CPUs and RealMemory on a NodeName=DEFAULT line."]
    for profile, pool in fleet.pools.items():
        names, feature = hostlist(server.name for server in pool), re.sub(r"[^A-Za-z0-9_.-]+", "_", profile)
        lines.append(f"NodeName={names} Gres=gpu:{pool[0].gpus} Features=gpu_{feature}")
    if fleet.standing_gpus:
        lines.append("# The nodes of earlier approved plans are included, so these lines replace theirs.")
    else:
        lines.append("# If an earlier phase made this partition, add these nodes to its line.")
    lines.append(f"PartitionName=training Nodes={hostlist(server.name for server in fleet.servers)} State=UP")
    return "\n".join([*lines, ""])


def host_file(placement: Placement) -> str:
    """Line n holds the server of node rank n - 1."""
    return "".join(f"{server.name} slots={ranks}\n" for server, ranks in placement.hosts)
