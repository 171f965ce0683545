"""What a scenario says about its cluster. Each field is one of the site file's, with the same default."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar

from optimizer.site.hardware import Record

CLUSTER_KEYS = ("fabric", "storage", "failures", "failure_modes", "jobs")
FABRIC_NAMES = {"infiniband": "InfiniBand", "roce": "RoCE"}

Settings = TypeVar("Settings")


class Unbuildable(ValueError):
    """The settings ask for what cannot be built or worked out. Its message is for the user."""


@dataclass(frozen=True)
class SwitchModel:
    name: str
    ports: int
    port_gbps: int
    height_u: float
    power_watts: float
    optic_watts: float
    weight_kg: float

    @property
    def peak_watts(self) -> float:
        """With an optic in every port."""
        return self.power_watts + self.ports * self.optic_watts

    def ports_at(self, link_gbps: int) -> int:
        """A port that is faster than the links is split."""
        return self.ports * (self.port_gbps // link_gbps)


@dataclass(frozen=True)
class Fabric:
    kind: str
    nic_gbps: int = 400
    infiniband_switch: str = "qm9700"
    rails: int | None = None
    roce_leaf_switch: str = "minipack2"
    roce_spine_switch: str = "arista-7808"
    roce_core_switch: str = "arista-7808"
    oversubscription: float = 7
    uplink_ratio: float = 1
    zone_leaves: int | None = None
    leaf_location: str | None = None
    rack_kw: float | None = None
    rack_u: float = 42
    cabinet_kg: float = 160
    tray_rise_m: float = 2
    in_rack_m: float = 2
    cable_slack: float = 0.1
    copper_m: float = 3
    multimode_m: float = 50
    single_mode_m: float = 500
    server_cable_m: float = 50
    price_per_gpu: float | None = None

    @property
    def switch_names(self) -> tuple[str, str, str]:
        """The models of leaves, spines and all above them."""
        if self.kind == "roce":
            return self.roce_leaf_switch, self.roce_spine_switch, self.roce_core_switch
        return self.infiniband_switch, self.infiniband_switch, self.infiniband_switch


@dataclass(frozen=True)
class Storage:
    capacity_tb: float = 0
    read_gbs_per_gpu: float = 0.16
    model_billions: float | None = None
    checkpoint_bytes: float = 14
    checkpoint_seconds: float = 60
    checkpoints_kept: int = 10
    location: str = "site"
    unit_name: str = "DDN AI400X3"
    unit_tb: float = 500
    unit_read_gbs: float = 140
    unit_write_gbs: float = 110
    unit_u: float = 2
    unit_watts: float = 2400
    unit_kg: float = 49
    rack_kw: float | None = None
    rack_u: float = 42
    cabinet_kg: float = 160
    price_per_gpu: float | None = None


@dataclass(frozen=True)
class Failures:
    early_life_factor: float = 1
    detect_minutes: float = 1
    reschedule_minutes: float = 1
    restart_minutes: float = 3
    pause_seconds: float = 10
    save_seconds: float | None = None
    checkpoint_minutes: float | None = None
    spare_confidence: float = 0.99
    job_gpus: int | None = None


@dataclass(frozen=True)
class FailureMode:
    name: str
    rate: float  # interruptions in 1,000 days of eight GPUs
    repair_hours: float = 24


# Table 5 of "The Llama 3 Herd of Models": unexpected interruptions in 54 days on 16,384 GPUs. No repair times are
# published, so those are estimates.
_LLAMA_3_NODE_DAYS = 54 * 16_384 / 8
_LLAMA_3 = (
    ("GPU faulty or off the bus", 148, 24),
    ("Uncorrectable HBM error", 72, 24),
    ("Uncorrectable SRAM error", 19, 24),
    ("Other GPU fault", 17 + 6 + 6, 24),
    ("Uncorrectable DRAM error", 2, 24),
    ("Cable or switch", 35, 4),
    ("Host fault or maintenance", 19 + 32, 8),
    ("Software or unknown", 56 + 7, 0),
)
DEFAULT_MODES = tuple(FailureMode(name, 1000 * count / _LLAMA_3_NODE_DAYS, hours) for name, count, hours in _LLAMA_3)


@dataclass(frozen=True)
class Job:
    name: str
    parameters_billions: float
    tokens_billions: float
    tensor: int = 8
    pipeline: int = 1
    context: int = 1
    data: int = 1
    mfu: float = 0.4
    priority: int = 1
    arrival_day: float = 0
    sharding: str = "optimizer"
    activations_gb: float = 16

    @property
    def gpus(self) -> int:
        return self.tensor * self.pipeline * self.context * self.data


def read(kind: type[Settings], record: Record) -> Settings:
    """Takes the record's fields that the class has, and ignores notes, ids and the like."""
    known: Any = kind
    return kind(**{field.name: record[field.name] for field in fields(known) if field.name in record})


def scenario_of(document: Record) -> Record:
    return document.get("scenario") or {}


def switch_model(document: Record, name: str) -> SwitchModel:
    return read(SwitchModel, next(record for record in document["switch_models"] if record["name"] == name))


def has_cluster(document: Record) -> bool:
    return any(scenario_of(document).get(key) not in (None, []) for key in CLUSTER_KEYS)


def jobs_of(document: Record) -> list[Job]:
    """In the order in which they get servers."""
    jobs = (read(Job, record) for record in scenario_of(document).get("jobs", ()))
    return sorted(jobs, key=lambda job: (job.priority, job.arrival_day))
