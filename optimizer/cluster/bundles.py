"""The servers that a fabric keeps on one group of leaves: a lineup, or an NVLink domain."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from optimizer.cluster.standing import Hardware, StandingServers
from optimizer.site.hardware import Record
from optimizer.site.problem import Fill, Problem

_FOR_THE_FABRIC = {"network", "networking", "fabric", "leaf", "leaves", "spine", "switch", "switches"}
_FOR_THE_FABRIC |= {"infiniband", "ib", "roce"}
_FOR_ANOTHER_NETWORK = {"management", "mgmt", "oob", "band", "front", "frontend", "storage", "nvlink"}


class Shape(NamedTuple):
    """A way in which servers may come: a lineup or a rack."""

    lineup_gpus: int | None
    domains: frozenset[int | None]  # the GPUs of each size of NVLink domain in it. None stands for single servers.


def servers_in_domain(profile: Record, server_gpus: int) -> int:
    return max(1, profile.get("nvlink_gpus", 0) // server_gpus)


def shapes_of(document: Record, problem: Problem, standing: Iterable[StandingServers]) -> set[Shape]:
    scenario, profiles = problem.scenario, {each["name"]: each for each in document.get("server_profiles", ())}

    def domains(fill: Fill | Hardware, servers: int) -> Iterator[int | None]:
        size = servers_in_domain(profiles.get(fill.profile, {}), fill.gpus)
        yield from [None] if size == 1 else (n * fill.gpus for n in (min(size, servers), servers % size) if n)

    loose = [fill for fill in scenario.fills if not scenario.builds[fill.build].in_lineups]
    racks: list[tuple[Fill | Hardware, int]] = [(each.hardware, each.servers) for each in standing]
    racks += [(fill, servers) for fill in loose for servers in range(fill.min_servers, fill.max_servers + 1)]
    shapes = {Shape(None, frozenset(domains(*rack))) for rack in set(racks)}
    for slots in scenario.lineups.values():
        if gpus := sum(slot.gpus for slot in slots):
            shapes.add(Shape(gpus, frozenset(n for s in slots if s.fill for n in domains(s.fill, s.servers))))
    return shapes


def fullest_packing(sizes: set[int], room: int) -> int:
    """The most of `room` that any number of bundles of these sizes fill."""
    reached = [True] + [False] * room
    for total in range(1, room + 1):
        reached[total] = any(size <= total and reached[total - size] for size in sizes)
    return max(total for total, can in enumerate(reached) if can)


def names_a_network_rack(name: str) -> bool:
    """Whether a lineup's support rack is meant for the fabric's switches."""
    words = set(re.findall(r"[a-z]+", name.lower()))
    return bool(words & _FOR_THE_FABRIC) and not words & _FOR_ANOTHER_NETWORK
