"""The servers on a plan's fabric, new or standing, named and in order: pod by pod, then along the rows."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from optimizer.cluster.bundles import servers_in_domain
from optimizer.cluster.names import RackNames, host_stems
from optimizer.cluster.standing import STANDING, Hardware, standing_servers
from optimizer.site.hardware import Record, relative_throughput
from optimizer.site.problem import ExistingRack, Fill, NewRack, Place, Plan, Problem


class Server(NamedTuple):
    name: str
    rack: int
    slot: int  # from 1 in its rack
    place: Place
    pod: str
    fill: Fill | Hardware
    stage: int
    lineup: tuple[str, int | None] | None  # its name, and which copy

    @property
    def gpus(self) -> int:
        return self.fill.gpus


class _Rack(NamedTuple):
    place: Place
    fill: Fill | Hardware
    servers: int
    stage: int
    lineup: tuple[str, int | None] | None


@dataclass(frozen=True, eq=False)
class Fleet:
    document: Record  # the planning document, for what `problem` leaves out: switches, storage, failures and jobs
    problem: Problem
    plan: Plan
    rack_names: RackNames | None = None  # without them, devices are numbered through

    @cached_property
    def servers(self) -> list[Server]:
        """Empty if the plan adds none."""
        problem = self.problem
        racks = [
            _Rack(
                new.place,
                fill,
                new.servers,
                self.stage_of(new),
                (new.lineup, new.lineup_number) if new.lineup else None,
            )
            for new in self.plan.racks
            if (fill := problem.scenario.fill_of(new))
        ]
        stems = host_stems(self.rack_names or {}, problem.racks)
        if standing := standing_servers(self.document, problem) if racks else []:
            racks += [_Rack(self.place_of(each.rack), each.hardware, each.servers, STANDING, None) for each in standing]
            stems = stems and stems | host_stems({self.place_of(each.rack): each.rack.name for each in standing}, ())
        by_pod = defaultdict(list)
        for rack in sorted(racks, key=lambda rack: problem.floor_order[rack.place]):
            by_pod[problem.positions[rack.place].hookup.pod or ""].append(rack)
        digits, servers = max(4, len(str(sum(rack.servers for rack in racks)))), list[Server]()
        for index, (pod, rack) in enumerate((pod, rack) for pod, each in by_pod.items() for rack in each):
            for slot in range(1, rack.servers + 1):
                name = f"{stems[rack.place]}-s{slot:02}" if stems else f"gpu{len(servers) + 1:0{digits}}"
                servers.append(Server(name, index, slot, rack.place, pod, rack.fill, rack.stage, rack.lineup))
        return servers

    @cached_property
    def stages(self) -> dict[str | None, int]:
        """Of each period."""
        return {then.period.name: stage for stage, then in enumerate(self.problem.each_period, STANDING + 1)}

    def stage_of(self, rack: NewRack) -> int:
        """A study's plan is of the last period alone, and names none."""
        return self.stages.get(rack.period, len(self.stages))

    @cached_property
    def first_stage(self) -> int:
        """In which the first new GPUs come."""
        return min(server.stage for server in self.servers if server.stage != STANDING)

    def place_of(self, rack: ExistingRack) -> Place:
        return self._moved.get(rack.name, rack.place)

    @cached_property
    def _moved(self) -> dict[str, Place]:
        return {move.rack: move.place for move in self.plan.moves}

    @cached_property
    def all_rack_names(self) -> RackNames | None:
        standing: RackNames = {self.place_of(rack): name for name, rack in self.problem.racks.items()}
        return None if self.rack_names is None else {**standing, **self.rack_names}

    @cached_property
    def standing_gpus(self) -> int:
        return sum(server.gpus for server in self.servers if server.stage == STANDING)

    @cached_property
    def gpus(self) -> int:
        return sum(server.gpus for server in self.servers)

    @cached_property
    def profiles(self) -> dict[str, Record]:
        """Of a profile that the site no longer lists, only the GPUs are known."""
        used: dict[str, Record] = {server.fill.profile: {"gpus": server.gpus} for server in self.servers}
        return used | {profile["name"]: profile for profile in self.document.get("server_profiles", ())}

    def nvlink_domain(self, server: Server) -> tuple[int, int]:
        """Equal for the servers that NVLink joins. It never leaves a rack."""
        return server.rack, (server.slot - 1) // self.servers_in_domain(server.fill)

    def servers_in_domain(self, fill: Fill | Hardware) -> int:
        return servers_in_domain(self.profiles[fill.profile], fill.gpus)

    @cached_property
    def pools(self) -> dict[str, list[Server]]:
        """By server profile. A job and its spares keep to one."""
        pools = defaultdict(list)
        for server in self.servers:
            pools[server.fill.profile].append(server)
        return dict(pools)

    def gpu_tflops(self, fill: Fill | Hardware) -> float | None:
        """At its power cap. None if the profile does not say."""
        profile = self.profiles[fill.profile]
        relative = relative_throughput(profile, fill.gpu_cap_watts) if "gpu_tflops" in profile else None
        return profile["gpu_tflops"] * relative if relative else None
