"""The cluster that a checked plan makes. Each part is worked out when it is first asked for."""

from dataclasses import dataclass, replace
from functools import cached_property

from optimizer.cluster.cabling import Cabling
from optimizer.cluster.failures import Reliability, read_reliability, save_seconds
from optimizer.cluster.fleet import Fleet
from optimizer.cluster.goodput import MINUTES_PER_DAY, Recovery
from optimizer.cluster.housing import Centres, Housing
from optimizer.cluster.names import RackNames
from optimizer.cluster.network import Home, Network, read_network
from optimizer.cluster.placement import Placement, place_jobs
from optimizer.cluster.replay import Task
from optimizer.cluster.settings import Job, jobs_of
from optimizer.cluster.storage import StoragePlan, read_storage
from optimizer.cluster.support import support_rules, with_rules
from optimizer.cluster.training import compute_days
from optimizer.site.hardware import Record
from optimizer.site.problem import Plan
from optimizer.site.scenario_reading import read_support


@dataclass(frozen=True, eq=False)
class PlannedCluster:
    fleet: Fleet
    network: Network | None
    centres: Centres

    @classmethod
    def of(cls, fleet: Fleet, centres: Centres) -> "PlannedCluster":
        return cls(fleet, read_network(fleet.document, fleet.problem), centres)

    def with_plan(self, plan: Plan, rack_names: RackNames | None = None) -> "PlannedCluster":
        return replace(self, fleet=replace(self.fleet, plan=plan, rack_names=rack_names))

    def with_tiers(self, two_tiers: bool) -> "PlannedCluster":
        """With `two_tiers`, a fat tree over several pods keeps to two tiers, and its spines may stand anywhere."""
        if self.network is None or self.network.two_tiers == two_tiers:
            return self
        network, problem = replace(self.network, two_tiers=two_tiers), self.fleet.problem
        rules = (read_support(rule, problem.climate) for rule in support_rules(self.document, problem, network))
        return replace(self, fleet=replace(self.fleet, problem=with_rules(problem, rules)), network=network)

    @property
    def document(self) -> Record:
        return self.fleet.document

    @cached_property
    def storage(self) -> StoragePlan | None:
        return read_storage(self.document, self.fleet.problem)

    @cached_property
    def housing(self) -> Housing | None:
        return Housing(self.network, self.fleet) if self.network and self.fleet.servers else None

    @cached_property
    def missing_racks(self) -> dict[Home, int]:
        return self.housing.shortfalls() if self.housing else {}

    @cached_property
    def cabling(self) -> Cabling | None:
        """None with no fabric, or with too few racks for it."""
        return Cabling(self.housing, self.centres) if self.housing and not self.missing_racks else None

    @cached_property
    def reliability(self) -> Reliability:
        return read_reliability(self.document, self.storage.write_seconds(self.fleet.gpus) if self.storage else None)

    @cached_property
    def placements(self) -> list[Placement]:
        return place_jobs(self.fleet, jobs_of(self.document))

    def recovery_of(self, job: Job) -> Recovery:
        """A job saves as fast as the storage takes its own model, unless the scenario fixes the time."""
        seconds = self.storage.write_seconds(self.fleet.gpus, job.parameters_billions) if self.storage else None
        return replace(self.reliability.recovery, save=save_seconds(self.reliability.settings, seconds) / 60)

    def spares_wanted(self, profile: str) -> int:
        return self.reliability.spares(sum(server.gpus for server in self.fleet.pools[profile]))

    def gpu_tflops(self, placement: Placement) -> float | None:
        """A synchronous job runs at the pace of its slowest GPU."""
        speeds = [self.fleet.gpu_tflops(fill) for fill in {server.fill for server in placement.servers}]
        return None if None in speeds else min(filter(None, speeds), default=None)

    def tasks(self) -> list[Task]:
        """The jobs that can run, and whose speed is known."""
        return [
            Task(
                name=each.job.name,
                pool=each.profile,
                servers=len(each.hosts),
                gpus=sum(server.gpus for server in each.servers),
                arrival=each.job.arrival_day * MINUTES_PER_DAY,
                work=compute_days(each.job, tflops) * MINUTES_PER_DAY,
                recovery=self.recovery_of(each.job),
            )
            for each in self.placements
            if (tflops := self.gpu_tflops(each))
        ]
