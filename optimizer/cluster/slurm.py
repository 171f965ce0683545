"""Files for the scheduler and the launcher: Slurm's topology.conf and node list, and a job's host file."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from optimizer.cluster.placement import Placement
from optimizer.cluster.servers import Cluster
from optimizer.cluster.topology import Topology

_NUMBERED = re.compile(r"(\D+)(\d+)")


def hostlist(names: Iterable[str]) -> str:
    """Slurm's short form of names that share a prefix: gpu[0001-0004,0009]."""
    matches = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    if len(matches) == 1:
        return matches[0][0]
    ranges = []
    for _, run in groupby(enumerate(sorted((m[2] for m in matches), key=int)), key=lambda pair: int(pair[1]) - pair[0]):
        numbers = [number for _, number in run]
        ranges.append(numbers[0] if len(numbers) == 1 else f"{numbers[0]}-{numbers[-1]}")
    return f"{matches[0][1]}[{','.join(ranges)}]"


def topology_conf(cluster: Cluster, topology: Topology | None) -> str:
    """Slurm wants a tree, so parallel switches are written as one. With no fabric, pods stand in for them."""
    tree: dict[object, dict[object, list[str]]] = defaultdict(lambda: defaultdict(list))
    if topology:
        first_ports = topology.server_links.lower_port == 0
        servers, leaves = topology.server_links.lower[first_ports], topology.server_links.upper[first_ports]
        for server, leaf in zip(servers.tolist(), leaves.tolist(), strict=True):
            tree[topology.switches[leaf].zone][topology.switches[leaf].unit].append(cluster.servers[server].name)
    else:
        for each in cluster.servers:
            tree[each.pod][each.rack].append(each.name)
    units, zones = list[str](), list[str]()
    for zone in tree.values():
        names = [f"unit{len(units) + index}" for index in range(1, len(zone) + 1)]
        units += [
            f"SwitchName={name} Nodes={hostlist(nodes)}" for name, nodes in zip(names, zone.values(), strict=True)
        ]
        zones.append(f"SwitchName=zone{len(zones) + 1} Switches={hostlist(names)}")
    core = [f"SwitchName=core Switches=zone[1-{len(zones)}]"] if len(zones) > 1 else []
    return "\n".join(["# For TopologyPlugin=topology/tree", *units, *zones, *core, ""])


def nodes_conf(cluster: Cluster) -> str:
    """One line for each server profile. Pods and halls are left to topology.conf."""
    by_profile = defaultdict(list)
    for server in cluster.servers:
        by_profile[server.fill.profile, server.gpus].append(server.name)
    lines = ["# Include this in slurm.conf, after GresTypes=gpu. Set CPUs and RealMemory on a NodeName=DEFAULT line."]
    for (profile, gpus), names in by_profile.items():
        feature = re.sub(r"[^A-Za-z0-9_.-]+", "_", profile)
        lines.append(f"NodeName={hostlist(names)} Gres=gpu:{gpus} Features=gpu_{feature}")
    lines.append(f"PartitionName=training Nodes={hostlist(server.name for server in cluster.servers)} State=UP")
    return "\n".join([*lines, ""])


def host_file(placement: Placement) -> str:
    """Line n holds the server of node rank n - 1."""
    return "".join(f"{server.name} slots={ranks}\n" for server, ranks in placement.hosts)
