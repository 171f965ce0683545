"""What earlier approved plans have put on the floor, which a fabric joins with the new GPUs."""

from collections.abc import Iterator
from typing import NamedTuple

from optimizer.cluster.settings import scenario_of
from optimizer.site.hardware import Record
from optimizer.site.problem import ExistingRack, Problem

# The stage of all that stands already. The first period is stage 1, and a plan without periods has only that.
STANDING = 0


class Hardware(NamedTuple):
    """As much of a Fill as an approved rack tells."""

    build: str
    profile: str
    gpus: int
    gpu_cap_watts: float | None


class StandingServers(NamedTuple):
    rack: ExistingRack
    hardware: Hardware
    servers: int

    @property
    def gpus(self) -> int:
        return self.hardware.gpus * self.servers


def is_joined(document: Record) -> bool:
    """`with_support` sets this. A plan that 0.1.0 stored lacks it, and keeps the fabric that it was planned with."""
    return scenario_of(document).get("fabric", {}).get("joined", False)


def standing_servers(document: Record, problem: Problem) -> list[StandingServers]:
    found = []
    for record, rack in _standing(document, problem):
        servers = record.get("servers", 0)
        if "server_profile" in record and 0 < servers <= rack.gpus and rack.hookup.pod is not None:
            profile, cap = record["server_profile"], record.get("gpu_cap_watts")
            found.append(
                StandingServers(rack, Hardware(record.get("build", ""), profile, rack.gpus // servers, cap), servers)
            )
    return found


def standing_support(document: Record, problem: Problem) -> list[tuple[str, ExistingRack]]:
    """With each rack's role, which approval takes from its support rule."""
    return [(record["role"], rack) for record, rack in _standing(document, problem) if "role" in record]


def _standing(document: Record, problem: Problem) -> Iterator[tuple[Record, ExistingRack]]:
    """Those in the planned halls and pods that are not to be retired."""
    for record in document.get("racks", ()) if is_joined(document) else ():
        if (rack := problem.racks.get(record["name"])) and problem.in_scope(rack.hookup):
            yield record, rack
