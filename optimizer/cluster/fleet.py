"""The new servers of a plan, named and in order: pod by pod, then along the rows."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from optimizer.cluster.names import RackNames, host_stems
from optimizer.site.hardware import Record, relative_throughput
from optimizer.site.problem import Fill, Place, Plan, Problem


class Server(NamedTuple):
    name: str
    rack: int
    slot: int  # from 1 in its rack
    place: Place
    pod: str
    fill: Fill

    @property
    def gpus(self) -> int:
        return self.fill.gpus


@dataclass(frozen=True, eq=False)
class Fleet:
    document: Record  # the planning document, for what `problem` leaves out: switches, storage, failures and jobs
    problem: Problem
    plan: Plan
    rack_names: RackNames | None = None  # without them, devices are numbered through

    @cached_property
    def servers(self) -> list[Server]:
        problem, by_pod = self.problem, defaultdict(list)
        for rack in sorted(self.plan.racks, key=lambda rack: problem.floor_order[rack.place]):
            if fill := problem.scenario.fill_of(rack):
                by_pod[problem.positions[rack.place].hookup.pod or ""].append((rack, fill))
        racks = [(pod, rack, fill) for pod, each in by_pod.items() for rack, fill in each]
        digits = max(4, len(str(sum(rack.servers for _, rack, _ in racks))))
        stems = host_stems(self.rack_names or {}, problem.racks)
        servers: list[Server] = []
        for index, (pod, rack, fill) in enumerate(racks):
            for slot in range(1, rack.servers + 1):
                name = f"{stems[rack.place]}-s{slot:02}" if stems else f"gpu{len(servers) + 1:0{digits}}"
                servers.append(Server(name, index, slot, rack.place, pod, fill))
        return servers

    @cached_property
    def gpus(self) -> int:
        return sum(server.gpus for server in self.servers)

    @cached_property
    def profiles(self) -> dict[str, Record]:
        return {profile["name"]: profile for profile in self.document.get("server_profiles", ())}

    def nvlink_domain(self, server: Server) -> tuple[int, int]:
        """Equal for the servers that NVLink joins. It never leaves a rack."""
        return server.rack, (server.slot - 1) // self.servers_in_domain(server.fill)

    def servers_in_domain(self, fill: Fill) -> int:
        return max(1, self.profiles[fill.profile].get("nvlink_gpus", 0) // fill.gpus)

    @cached_property
    def pools(self) -> dict[str, list[Server]]:
        """By server profile. A job and its spares keep to one."""
        pools = defaultdict(list)
        for server in self.servers:
            pools[server.fill.profile].append(server)
        return dict(pools)

    def gpu_tflops(self, fill: Fill) -> float | None:
        """At its power cap. None if the profile does not say."""
        profile = self.profiles[fill.profile]
        relative = relative_throughput(profile, fill.gpu_cap_watts)
        return profile["gpu_tflops"] * relative if relative and "gpu_tflops" in profile else None
