"""The cluster that a checked plan makes. Each part is worked out when it is first asked for."""

from dataclasses import dataclass, replace
from functools import cached_property

from optimizer.cluster.cabling import Cabling
from optimizer.cluster.failures import Reliability, read_reliability, save_seconds
from optimizer.cluster.goodput import MINUTES_PER_DAY, Recovery
from optimizer.cluster.housing import Centres, Housing
from optimizer.cluster.names import RackNames
from optimizer.cluster.network import read_network
from optimizer.cluster.placement import Placement, place_jobs
from optimizer.cluster.replay import Task
from optimizer.cluster.servers import Cluster
from optimizer.cluster.settings import Job, jobs_of
from optimizer.cluster.storage import StoragePlan, read_storage
from optimizer.cluster.training import compute_days
from optimizer.site.hardware import Record
from optimizer.site.problem import Plan
from optimizer.site.reading import read_plan, read_problem


@dataclass(frozen=True, eq=False)
class Outcome:
    cluster: Cluster
    centres: Centres

    @classmethod
    def read(cls, document: Record, plan: Record, centres: Centres, rack_names: RackNames | None = None) -> "Outcome":
        """`document` is the planning document, as `with_support` gives it."""
        return cls(Cluster(document, read_problem(document), read_plan(plan), rack_names), centres)

    def with_plan(self, plan: Plan) -> "Outcome":
        return Outcome(replace(self.cluster, plan=plan), self.centres)

    @property
    def document(self) -> Record:
        return self.cluster.document

    @cached_property
    def storage(self) -> StoragePlan | None:
        return read_storage(self.document)

    @cached_property
    def housing(self) -> Housing | None:
        network = read_network(self.document, self.cluster.problem)
        return Housing(network, self.cluster) if network and self.cluster.servers else None

    @cached_property
    def cabling(self) -> Cabling | None:
        """None with no fabric, or with too few racks for it."""
        return Cabling(self.housing, self.centres) if self.housing and not self.housing.shortfalls() else None

    @cached_property
    def reliability(self) -> Reliability:
        return read_reliability(self.document, self.storage.write_seconds(self.cluster.gpus) if self.storage else None)

    @cached_property
    def placements(self) -> list[Placement]:
        return place_jobs(self.cluster, jobs_of(self.document))

    def recovery_of(self, job: Job) -> Recovery:
        """A job saves as fast as the storage takes its own model, unless the scenario fixes the time."""
        seconds = self.storage.write_seconds(self.cluster.gpus, job.parameters_billions) if self.storage else None
        return replace(self.reliability.recovery, save=save_seconds(self.reliability.settings, seconds) / 60)

    def spares_wanted(self, profile: str) -> int:
        return self.reliability.spares(sum(server.gpus for server in self.cluster.pools[profile]))

    def gpu_tflops(self, placement: Placement) -> float | None:
        """A synchronous job runs at the pace of its slowest GPU."""
        speeds = [self.cluster.gpu_tflops(fill) for fill in {server.fill for server in placement.servers}]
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
