"""Sizes storage by capacity, read rate and checkpoint time, and says which of them decides."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from optimizer.cluster.rack_design import RackDesign, design_rack, positions_in_scope
from optimizer.cluster.settings import Storage, jobs_of, read, scenario_of
from optimizer.cluster.standing import standing_servers, standing_support
from optimizer.site.amounts import exact
from optimizer.site.hardware import Record
from optimizer.site.problem import Problem
from optimizer.site.words import counted

STORAGE_RACK = "storage-units"

_DECIDERS = {"capacity": "capacity", "read": "the read rate", "checkpoint": "the checkpoint time"}


@dataclass(frozen=True)
class StoragePlan:
    settings: Storage
    model_billions: float | None
    rack_design: RackDesign
    standing_gpus: int = 0  # of earlier approved plans, in the same cluster
    standing_units: int = 0  # that their storage racks hold

    @property
    def is_on_site(self) -> bool:
        return self.settings.location == "site"

    @property
    def checkpoint_gb(self) -> Fraction:
        return exact(self.model_billions or 0) * exact(self.settings.checkpoint_bytes)

    def needs(self, gpus: int) -> dict[str, tuple[Fraction, Fraction]]:
        """For each demand: the amount wanted, and what one unit gives."""
        settings = self.settings
        capacity = exact(settings.capacity_tb) + self.checkpoint_gb * settings.checkpoints_kept / 1000
        return {
            "capacity": (capacity, exact(settings.unit_tb)),
            "read": (gpus * exact(settings.read_gbs_per_gpu), exact(settings.unit_read_gbs)),
            "checkpoint": (self.checkpoint_gb / exact(settings.checkpoint_seconds), exact(settings.unit_write_gbs)),
        }

    def units(self, gpus: int) -> int:
        return max(1, *(math.ceil(wanted / each) for wanted, each in self.needs(gpus).values()))

    def units_to_add(self, new_gpus: int) -> int:
        return max(0, self.units(self.standing_gpus + new_gpus) - self.standing_units)

    def write_seconds(self, gpus: int, model_billions: float | None = None) -> float | None:
        """To write one checkpoint to the storage of a cluster of this size. None if no model size is known."""
        billions = model_billions or self.model_billions
        write_gbs = self.units(gpus) * self.settings.unit_write_gbs
        return billions * self.settings.checkpoint_bytes / write_gbs if billions else None


def read_storage(document: Record, problem: Problem) -> StoragePlan | None:
    record = scenario_of(document).get("storage")
    if record is None:
        return None
    settings = read(Storage, record)
    largest_job = max((job.parameters_billions for job in jobs_of(document)), default=None)
    rack_design = design_rack(
        positions_in_scope(problem) if settings.location == "site" else (),
        settings,
        settings.unit_name,
        height_u=settings.unit_u,
        watts=settings.unit_watts,
        kg=settings.unit_kg,
    )
    gpus = sum(each.gpus for each in standing_servers(document, problem))
    racks = (rack for role, rack in standing_support(document, problem) if role == STORAGE_RACK)
    units = sum(rack_design.sized_for(rack.load).holds for rack in racks)
    return StoragePlan(settings, settings.model_billions or largest_job, rack_design, gpus, units)


def describe_storage(storage: StoragePlan, gpus: int) -> dict[str, Any]:
    settings, units, needs = storage.settings, storage.units(gpus), storage.needs(gpus)
    decided_by = max(needs, key=lambda name: needs[name][0] / needs[name][1])
    racks = storage.rack_design.racks_for(units)
    where = "" if storage.is_on_site else " outside the planned halls"
    return {
        "unit": settings.unit_name,
        "units": units,
        "rack_count": racks,
        "location": settings.location,
        "decided_by": decided_by,
        "sentence": f"Storage takes {units:,} × {settings.unit_name} in {counted(racks, 'rack')}{where}; "
        f"{_DECIDERS[decided_by]} decides.",
        "needs": [
            {
                "need": name,
                "unit": "TB" if name == "capacity" else "GB/s",
                "wanted": float(wanted) if known else None,
                "provided": float(each * units),
                "units": math.ceil(wanted / each) if known else None,
            }
            for name, (wanted, each) in needs.items()
            for known in [name != "checkpoint" or storage.model_billions is not None]
        ],
        "model_billions": storage.model_billions,
        "checkpoint_tb": float(storage.checkpoint_gb / 1000) if storage.model_billions else None,
        "checkpoint_seconds": storage.write_seconds(gpus),
        "power_kw": storage.rack_design.power_kw(units),
    }
