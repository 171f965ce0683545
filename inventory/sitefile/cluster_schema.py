# fmt: off
"""What a site file says about the training cluster. Each of SECTIONS is one record; each of LISTS is a table."""

from typing import Any

from inventory.sitefile.fields import Field, Kind, Table

NAME = Field("name", Kind.NAME, "Name", "Unique within its table.", required=True)


def _number(name: str, label: str, text: str, unit: str = "", default: float | None = None, **options: Any) -> Field:
    return Field(name, Kind.NUMBER, label, text, unit, default=default, **{"positive": True, **options})


def _count(name: str, label: str, text: str, unit: str = "", default: int | None = None, **options: Any) -> Field:
    return Field(name, Kind.COUNT, label, text, unit, default=default, **{"positive": True, **options})


def _switch(name: str, label: str, text: str, default: str) -> Field:
    return Field(name, Kind.NAME, label, text, default=default, reference="switch_models")


def _cabinet(what: str) -> tuple[Field, ...]:
    return (
        _number("rack_kw", "Rack power",
                f"The most for one {what} rack. If absent, 21 kW, or less where a pod's positions take less.", "kW"),
        Field("rack_u", Kind.HALVES, "Rack height", f"Usable height of a {what} rack.", "U", default=42, positive=True),
        _number("cabinet_kg", "Cabinet weight", f"An empty {what} rack. The default is an estimate.", "kg", 160,
                positive=False),
    )


def _price_per_gpu(what: str) -> Field:
    text = f"Of the whole {what}, with its racks. A budget needs it. Costs then count this in place of its parts."
    return Field("price_per_gpu", Kind.NUMBER, "Price for each GPU", text, money=True, since=2)


SWITCH_MODEL_FIGURES = (
    _count("ports", "Ports", "At the port speed.", required=True),
    _count("port_gbps", "Port speed", "A port is split where links are slower.", "Gb/s", required=True),
    Field("height_u", Kind.HALVES, "Height", "One switch.", "U", required=True, positive=True),
    _number("power_watts", "Power", "Its peak without optics.", "W", required=True),
    _number("optic_watts", "Optic power", "Added for each port that holds an optic.", "W", required=True,
            positive=False),
    _number("weight_kg", "Weight", "One switch.", "kg", required=True, positive=False),
)

FABRIC = Table("fabric", "fabric", "The back-end network that joins the new GPUs.", (
    Field("kind", Kind.CHOICE, "Kind", "A rail-optimised InfiniBand fat tree, or a three-tier RoCE Clos.",
          required=True, choices=("infiniband", "roce")),
    _count("nic_gbps", "NIC speed", "For each GPU.", "Gb/s", 400),
    _switch("infiniband_switch", "InfiniBand switch", "The model of every tier.", "qm9700"),
    _count("rails", "Rails", "InfiniBand. If absent, the GPUs of the largest server, up to 8."),
    _switch("roce_leaf_switch", "RoCE leaf", "The rack switch.", "minipack2"),
    _switch("roce_spine_switch", "RoCE spine", "The pod switch.", "arista-7808"),
    _switch("roce_core_switch", "RoCE core", "The aggregation switch between pods.", "arista-7808"),
    _number("oversubscription", "Oversubscription", "RoCE, between pods: 7 means 1:7.", default=7),
    _number("uplink_ratio", "Leaf uplink ratio", "RoCE: a leaf's uplinks for each downlink.", default=1),
    _count("zone_leaves", "Leaves in a zone",
           "RoCE: the most leaves with full bisection. If absent, as many as a spine has ports for."),
    Field("leaf_location", Kind.CHOICE, "Leaf location",
          "RoCE. If absent, in the GPU racks, unless some build has no room for them.",
          choices=("gpu_rack", "network_rack")),
    *_cabinet("network"),
    _number("tray_rise_m", "Rise to the tray", "From a port to the tray, at each end. The default is an estimate.",
            "m", 2, positive=False),
    _number("in_rack_m", "Cable within a rack", "The default is an estimate.", "m", 2),
    Field("cable_slack", Kind.SHARE, "Cable slack", "Added to each run between racks.", default=0.1),
    _number("copper_m", "Copper reach", "Longer runs are optical. The default is an estimate.", "m", 3, positive=False),
    _number("multimode_m", "Multimode reach", "Longer runs are single-mode.", "m", 50, positive=False),
    _number("single_mode_m", "Single-mode reach", "Longer runs are flagged.", "m", 500),
    _number("server_cable_m", "Longest server cable", "Longer runs from a server to its leaf are flagged.", "m", 50),
    _price_per_gpu("fabric"),
), key=())

STORAGE = Table("storage", "storage", "Storage for training data and checkpoints.", (
    _number("capacity_tb", "Capacity", "For data. Checkpoints are added to it.", "TB", 0, positive=False),
    _number("read_gbs_per_gpu", "Read rate per GPU", "The default is NVIDIA's middle tier for a SuperPOD.", "GB/s",
            0.16, positive=False),
    _number("model_billions", "Model size", "Its parameters. If absent, the largest job's.", "billions"),
    _number("checkpoint_bytes", "Checkpoint bytes", "For each parameter.", default=14),
    _number("checkpoint_seconds", "Checkpoint time", "The longest that writing one may take.", "s", 60),
    _count("checkpoints_kept", "Checkpoints kept", "How many are stored at once.", default=10, positive=False),
    Field("location", Kind.CHOICE, "Location", "On any position of the site, or outside all its halls.",
          default="site", choices=("site", "outside")),
    Field("unit_name", Kind.NAME, "Storage unit", "The defaults are a DDN AI400X3's, from third-party notes.",
          default="DDN AI400X3"),
    _number("unit_tb", "Unit capacity", "Usable. The default is an estimate: it is sold with 120 TB to 2 PB.", "TB",
            500),
    _number("unit_read_gbs", "Unit read rate", "One unit.", "GB/s", 140),
    _number("unit_write_gbs", "Unit write rate", "One unit.", "GB/s", 110),
    Field("unit_u", Kind.HALVES, "Unit height", "One unit.", "U", default=2, positive=True),
    _number("unit_watts", "Unit power", "One unit's peak.", "W", 2400),
    _number("unit_kg", "Unit weight", "One unit.", "kg", 49, positive=False),
    *_cabinet("storage"),
    _price_per_gpu("storage"),
), key=())

FAILURES = Table("failures", "recovery settings", "How jobs recover from failures.", (
    _number("early_life_factor", "Early-life factor", "Multiplies every failure rate, as for a new cluster.",
            default=1),
    _number("detect_minutes", "Time to detect", "From a failure until it is noticed. The default is an estimate.",
            "min", 1, positive=False),
    _number("reschedule_minutes", "Time to reschedule", "To get servers again. The default is an estimate.", "min", 1,
            positive=False),
    _number("restart_minutes", "Time to restart", "To start and load a checkpoint. The default is an estimate.", "min",
            3, positive=False),
    _number("pause_seconds", "Pause for a checkpoint", "Added to the storage's time to write one. The default is an "
            "estimate.", "s", 10, positive=False),
    _number("save_seconds", "Time to save", "How long a checkpoint blocks training in all. If absent, the pause and "
            "the storage's time, or 60 s where that is not known.", "s"),
    _number("checkpoint_minutes", "Checkpoint interval", "If absent, the best for each job.", "min"),
    Field("spare_confidence", Kind.SHARE, "Spare confidence", "How likely the hot spares are to cover all repairs.",
          default=0.99, positive=True),
    _count("job_gpus", "Job size", "The GPUs of the job to report on. If absent, all new GPUs."),
), key=())

FAILURE_MODES = Table("failure_modes", "failure mode", "What interrupts jobs. If empty, the Llama 3 run's counts.", (
    NAME,
    _number("rate", "Rate", "Interruptions in 1,000 days of eight GPUs.", required=True, positive=False),
    _number("repair_hours", "Repair time", "How long the server is out. 0 if it stays in use.", "h", 24,
            positive=False),
))

JOBS = Table("jobs", "job", "Training jobs. Each takes tensor × pipeline × context × data GPUs.", (
    NAME,
    _number("parameters_billions", "Parameters", "The model's size.", "billions", required=True),
    _number("tokens_billions", "Tokens", "How many it trains on.", "billions", required=True),
    _count("tensor", "Tensor parallelism", "A group stays inside a server or an NVLink domain.", default=8),
    _count("pipeline", "Pipeline parallelism", "Stages.", default=1),
    _count("context", "Context parallelism", "Parts of a sequence.", default=1),
    _count("data", "Data parallelism", "Copies of the model.", default=1),
    Field("mfu", Kind.SHARE, "MFU", "The share of the GPUs' peak that training uses, uncapped.", default=0.4,
          positive=True),
    _count("priority", "Priority", "Lower goes first.", default=1, positive=False),
    _number("arrival_day", "Arrival day", "Days after the start of a replay.", default=0, positive=False),
    Field("sharding", Kind.CHOICE, "Sharding", "What the model's copies share out: nothing, optimizer state, or all.",
          default="optimizer", choices=("none", "optimizer", "full")),
    _number("activations_gb", "Activations", "Memory for activations and buffers on each GPU. The default is an "
            "estimate.", "GB", 16, positive=False),
))

SECTIONS: tuple[Table, ...] = (FABRIC, STORAGE, FAILURES)
LISTS: tuple[Table, ...] = (FAILURE_MODES, JOBS)

# The support rules that planning adds for the fabric and the storage.
RESERVED_SUPPORT_NAMES = ("fabric-leaves", "fabric-pod", "fabric-core", "storage-units")
