"""The built-in hardware. A site that names an entry gets a copy of its own, so changes here never alter a stored site.

Each figure is a pair of its value and its source. "via" marks a figure that was read in a third party's account of
the source, and a note that starts with "estimate" one for which no published figure was found.
"""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

from inventory.sitefile.fields import Record
from inventory.sitefile.pdu_catalogue import PDU_NAMES, RACK_PDUS
from inventory.sitefile.provenance import racking_note, source_note, sources_of

Figure = tuple[Any, str]

LLAMA_3 = "The Llama 3 Herd of Models, arXiv 2407.21783"
CONTEXT_PAPER = "Meta, Context Parallelism for Scalable Million-Token Inference"
H100_GUIDE = "NVIDIA DGX H100/H200 User Guide"
B200_GUIDE = "NVIDIA, Introduction to DGX B200 Systems"
DESIGN_GUIDE = "NVIDIA DGX SuperPOD H100 data center design guide, via third-party notes"
GPU_TABLES = "vendors' figures, via stas00/ml-engineering"
NVIDIA_SHEETS = "NVIDIA's data sheets, via third-party notes"
GB300_SHEETS = "vendors' GB300 NVL72 sheets, via third-party notes"
AMD_SHEET = "AMD Instinct MI300X Platform data sheet"
ORV3_SLIDES = "slides on the Meta Open Rack Frame V3 Specification"
CATALINA = "press articles on Meta's Catalina"
LIKE_DGX_H100 = "estimate: none is published, so this is the DGX H100's"
NVL72_TRAY = "NVIDIA's NVL72 layout of 18 compute trays and 72 GPUs, via third-party notes"

H100_CURVE = [[200, 0.32], [300, 0.594], [400, 0.821], [500, 0.915], [600, 0.966], [700, 1]]
H100_CURVE_SOURCE = "Llama 3 8B training on one node of 94 GB H100s in arXiv 2603.16164, via a transcription"

H100: dict[str, Figure] = {
    "gpu_watts": (700, LLAMA_3),
    "gpu_tflops": (989, CONTEXT_PAPER),
    "hbm_gb": (80, LLAMA_3),
    "min_gpu_watts": (200, "estimate: the lowest cap measured in arXiv 2603.16164"),
    "cap_curve": (H100_CURVE, f"estimate for the 80 GB part: {H100_CURVE_SOURCE}"),
}
DGX_HOPPER: dict[str, Figure] = {
    "gpus": (8, H100_GUIDE),
    "other_watts": (4600, f"the 10.2 kW maximum less the GPUs; {H100_GUIDE}"),
    "height_u": (8, H100_GUIDE),
    "weight_kg": (130.45, H100_GUIDE),
    "power_supplies": (6, H100_GUIDE),
    "airflow_cfm": (1105, f"at 80% fan speed; {H100_GUIDE}"),
    "feeds_needed": (2, f"four of six supplies, so two of three feeds; {DESIGN_GUIDE}"),
}
FOUR_DGX = racking_note(1, 4, DESIGN_GUIDE)
WHOLE_NVL72 = racking_note(18, 18, NVL72_TRAY)
# The whole rack takes 59, 71, 89, 119 and 177 L/min.
TRAY_COOLANT = [[25, 3.277], [30, 3.944], [35, 4.944], [40, 6.611], [45, 9.833]]
ORV3: dict[str, Figure] = {
    "height_u": (44, ORV3_SLIDES),
    "weight_kg": (250, "estimate: frame, power shelves and switch"),
    "max_kw": (30, "press reports of the 2022 OCP summit"),
    "overhead_watts": (2000, "estimate: the rack's switches with their optics"),
    "overhead_u": (8, "estimate: switch, power shelves and batteries"),
    "overhead_leaves": (1, f"one Minipack2 in each rack; {LLAMA_3}"),
    "max_payload_kg": (1400, ORV3_SLIDES),
    "width_m": (0.6, ORV3_SLIDES),
    "depth_m": (1.068, "estimate"),
}
EIA_48U: dict[str, Figure] = {
    "height_u": (48, DESIGN_GUIDE),
    "weight_kg": (158, DESIGN_GUIDE),
    "width_m": (0.6, DESIGN_GUIDE),
    "depth_m": (1.2, DESIGN_GUIDE),
}
REAR_DOOR = (0.7, "estimate: a passive door; one with fans and cold water can take all of the heat")
NVL72_FRAME: dict[str, Figure] = {
    "height_u": (48, "estimate"),
    "overhead_u": (30, "estimate: all but the 18 compute trays"),
}


def _entry(name: str, description: str, *notes: str, **figures: Figure) -> Record:
    values = {field: value for field, (value, _) in figures.items()}
    sources = [source_note(field, value, note) for field, (value, note) in figures.items()]
    return {"name": name, **values, "description": description, "sources": [*sources, *notes]}


SERVER_PROFILES = (
    _entry(
        "grand-teton-h100",
        "Meta Grand Teton with 8 H100 (700 W, HBM3). No power, weight or airflow is published for it.",
        gpus=(8, LLAMA_3),
        other_watts=(4600, LIKE_DGX_H100),
        height_u=(8, "estimate, in OU"),
        power_supplies=(0, "it draws from the 48 V busbar of an Open Rack v3"),
        weight_kg=(130, LIKE_DGX_H100),
        typical_watts=(8400, LIKE_DGX_H100),
        airflow_cfm=(1105, LIKE_DGX_H100),
        **H100,
    ),
    _entry(
        "dgx-h100",
        "NVIDIA DGX H100. At full speed it needs two live feeds, so it survives a failure only on three.",
        FOUR_DGX,
        typical_watts=(8400, "the highest draw in Single-Node Power Demand During AI Training, IEEE Access 13, 2025"),
        **DGX_HOPPER,
        **H100,
    ),
    _entry(
        "dgx-h200",
        "NVIDIA DGX H200. At full speed it needs two live feeds, so it survives a failure only on three.",
        FOUR_DGX,
        gpu_watts=(700, GPU_TABLES),
        gpu_tflops=(989, GPU_TABLES),
        hbm_gb=(141, GPU_TABLES),
        typical_watts=(8400, LIKE_DGX_H100),
        min_gpu_watts=(200, "estimate: as for the H100"),
        cap_curve=(H100_CURVE, f"estimate, borrowed from the H100: {H100_CURVE_SOURCE}"),
        **DGX_HOPPER,
    ),
    _entry(
        "dgx-a100",
        "NVIDIA DGX A100 with 8 A100 (80 GB). Its supplies are 3+3, so one feed of two carries it.",
        gpus=(8, NVIDIA_SHEETS),
        gpu_watts=(400, GPU_TABLES),
        other_watts=(3300, f"the 6.5 kW maximum less the GPUs; {NVIDIA_SHEETS}"),
        height_u=(6, "NVIDIA's figure, via netbox-community/devicetype-library"),
        weight_kg=(123.16, "NVIDIA's figure, via netbox-community/devicetype-library"),
        airflow_cfm=(840, f"at 80% fan speed; {NVIDIA_SHEETS}"),
        gpu_tflops=(312, GPU_TABLES),
        power_supplies=(6, NVIDIA_SHEETS),
        hbm_gb=(80, GPU_TABLES),
    ),
    _entry(
        "dgx-b200",
        "NVIDIA DGX B200. Its supplies are 5+1, so losing a feed that serves two or more of them slows it down.",
        racking_note(1, 4, NVIDIA_SHEETS),
        gpus=(8, B200_GUIDE),
        gpu_watts=(1000, GPU_TABLES),
        other_watts=(6300, f"the 14.3 kW maximum less the GPUs; {B200_GUIDE}"),
        height_u=(10, B200_GUIDE),
        weight_kg=(142.4, B200_GUIDE),
        power_supplies=(6, B200_GUIDE),
        airflow_cfm=(1550, NVIDIA_SHEETS),
        feeds_needed=(2, "estimate: as for the DGX H100; full speed on five of six supplies would take six feeds"),
        gpu_tflops=(2250, GPU_TABLES),
        hbm_gb=(180, GPU_TABLES),
    ),
    _entry(
        "dgx-b300",
        "NVIDIA DGX B300, the AC model, with N+N supplies. Short peaks reach 19.7 kW.",
        racking_note(1, 4, "NVIDIA DGX SuperPOD B300 reference architecture"),
        gpus=(8, NVIDIA_SHEETS),
        gpu_watts=(1000, f"one report says 1,100; {GPU_TABLES}"),
        other_watts=(6500, f"the 14.5 kW maximum less the GPUs; {NVIDIA_SHEETS}"),
        height_u=(10, NVIDIA_SHEETS),
        weight_kg=(168, NVIDIA_SHEETS),
        power_supplies=(12, NVIDIA_SHEETS),
        airflow_cfm=(1500, NVIDIA_SHEETS),
        gpu_tflops=(2250, GPU_TABLES),
        hbm_gb=(288, GPU_TABLES),
    ),
    _entry(
        "mi300x",
        "Supermicro AS-8125GS-TNMR2 with 8 AMD MI300X. No draw, weight or airflow was found for it.",
        gpus=(8, AMD_SHEET),
        gpu_watts=(750, AMD_SHEET),
        other_watts=(3000, "estimate: its 3+3 supplies of 3 kW allow 9 kW, less the GPUs"),
        height_u=(8, "Supermicro's data sheet, via third-party notes"),
        weight_kg=(130, LIKE_DGX_H100),
        gpu_tflops=(1307, AMD_SHEET),
        hbm_gb=(192, AMD_SHEET),
        power_supplies=(6, "Supermicro's data sheet, via third-party notes"),
    ),
    _entry(
        "gb200-nvl72",
        "One of the 18 compute trays of an NVIDIA GB200 NVL72, with its share of the rack's NVLink switches.",
        WHOLE_NVL72,
        gpus=(4, NVL72_TRAY),
        nvlink_gpus=(72, NVL72_TRAY),
        gpu_watts=(1200, GPU_TABLES),
        other_watts=(2534, "an 18th of HPE's nominal 132 kW less the GPUs, via third-party notes; NVIDIA says 120 kW"),
        height_u=(1, "estimate"),
        weight_kg=(30, "estimate: a share of the rack's 1,360 kg"),
        liquid_share=(0.87, "estimate"),
        gpu_tflops=(2500, GPU_TABLES),
        hbm_gb=(186, GPU_TABLES),
        power_supplies=(0, NVL72_TRAY),
        min_gpu_watts=(960, "estimate: the lowest cap that an operator is reported to plan with, Meta's"),
        cap_curve=(
            [[960, 0.94], [1000, 0.95], [1200, 1]],
            "estimate at 960 W, extended from about 5% lost at 1,000 W in arXiv 2605.24461, via third-party notes",
        ),
        coolant_curve=(TRAY_COOLANT, "estimate: the GB300 NVL72's, which gives as much heat to liquid"),
    ),
    _entry(
        "gb300-nvl72",
        "One of the 18 compute trays of an NVIDIA GB300 NVL72, with its share of the rack's NVLink switches.",
        WHOLE_NVL72,
        gpus=(4, NVL72_TRAY),
        nvlink_gpus=(72, NVL72_TRAY),
        gpu_watts=(1400, GPU_TABLES),
        other_watts=(1900, "NVIDIA's budget for a 135 kW rack, via stas00/ml-engineering; peaks reach 155 kW"),
        height_u=(1, "estimate"),
        weight_kg=(30, "estimate: a share of the rack's 1,580 kg"),
        liquid_share=(0.86, "116 of 135.3 kW, via third-party notes; other sheets say about 90%"),
        gpu_tflops=(2500, GPU_TABLES),
        hbm_gb=(288, "Meta, Inside Prometheus, via third-party notes"),
        power_supplies=(0, NVL72_TRAY),
        coolant_curve=(TRAY_COOLANT, f"an 18th of the rack's flow; {GB300_SHEETS}"),
    ),
)

RACK_TYPES = (
    _entry("orv3", "Open Rack v3 with a rack switch and power shelves. Heights are in OU (48 mm).", **ORV3),
    _entry(
        "orv3-door",
        "Open Rack v3 with a rear-door heat exchanger, which needs a liquid loop and reaches into the hot aisle.",
        **ORV3 | {"weight_kg": (340, "estimate: 90 kg more for the filled door"), "door_share": REAR_DOOR},
    ),
    _entry("eia-48u", "A 48U 19-inch cabinet with no switch of its own, as in a DGX SuperPOD.", **EIA_48U),
    _entry(
        "eia-48u-door",
        "A 48U cabinet with a rear-door heat exchanger, which needs a liquid loop and reaches into the hot aisle.",
        **EIA_48U | {"weight_kg": (248, "estimate: 90 kg more for the filled door"), "door_share": REAR_DOOR},
    ),
    _entry(
        "eia-42u",
        "A common 42U 19-inch cabinet with no switch of its own.",
        height_u=(42, "estimate: the usual size"),
        weight_kg=(135, "estimate"),
        width_m=(0.6, "estimate: the usual size"),
        depth_m=(1.2, "estimate: the usual size"),
    ),
    _entry(
        "gb200-nvl72-rack",
        "A GB200 NVL72 without its 18 compute trays. The trays' profile carries all of the rack's power.",
        weight_kg=(820, "estimate: a rack of 1,360 kg (via third-party notes) less 18 trays of 30 kg"),
        width_m=(0.6, "estimate: as for the GB300 NVL72"),
        depth_m=(1.068, "estimate: as for the GB300 NVL72"),
        **NVL72_FRAME,
    ),
    _entry(
        "gb300-nvl72-rack",
        "A GB300 NVL72 without its 18 compute trays. The trays' profile carries all of the rack's power.",
        weight_kg=(1040, "estimate: a rack of 1,580 kg (via third-party notes) less 18 trays of 30 kg"),
        width_m=(0.6, GB300_SHEETS),
        depth_m=(1.2, f"with its extension; {GB300_SHEETS}"),
        **NVL72_FRAME,
    ),
    _entry(
        "catalina-air",
        "Half of Meta's Catalina pod in an air-cooled hall: an IT rack of 36 GB200 and two liquid-to-air side racks.",
        height_u=(44, "estimate, in OU: as for Open Rack v3"),
        overhead_u=(35, "estimate: all but the room of nine trays of 4 GPUs"),
        weight_kg=(2000, "estimate: 800 kg for the IT rack without its trays, and 600 kg for each side rack"),
        overhead_watts=(6000, "estimate: the pumps and fans of two side racks"),
        width_positions=(3, CATALINA),
        liquid_to_air=(True, CATALINA),
        width_m=(1.8, "estimate: three frames of 0.6 m"),
        depth_m=(1.2, "estimate"),
    ),
)

NETBOX_LIBRARY = "the maker's figure, via netbox-community/devicetype-library"
XDR_MANUAL = "NVIDIA's XDR switch manual, via third-party notes, and netbox-community/devicetype-library"
OPTIC_400G = (10, "estimate: 8 to 12 W for a 400G module")

SWITCH_MODELS = (
    _entry(
        "qm9700",
        "NVIDIA Quantum-2 InfiniBand (NDR). With an optic in every port it draws 1,720 W at most.",
        ports=(64, "NVIDIA DGX SuperPOD H100 reference architecture"),
        port_gbps=(400, "NVIDIA DGX SuperPOD H100 reference architecture"),
        height_u=(1, NETBOX_LIBRARY),
        power_watts=(1176, f"the 1,720 W maximum less the optics; {DESIGN_GUIDE}"),
        optic_watts=(8.5, "half of a 17 W twin-port module; NVIDIA MMS4X00 specifications"),
        weight_kg=(14.8, NETBOX_LIBRARY),
    ),
    _entry(
        "q3400",
        "NVIDIA Quantum-X800 Q3400-RA InfiniBand (XDR). With an optic in every port it draws 7,000 W at most.",
        ports=(144, NETBOX_LIBRARY),
        port_gbps=(800, NETBOX_LIBRARY),
        height_u=(4, NETBOX_LIBRARY),
        power_watts=(4696, f"the 7,000 W maximum less the optics; {XDR_MANUAL}"),
        optic_watts=(16, "estimate: 15 to 17 W for an 800G module"),
        weight_kg=(60, NETBOX_LIBRARY),
    ),
    _entry(
        "minipack2",
        "Meta's 25.6 Tb/s Ethernet switch, one in each Grand Teton rack. No power or weight was found for it.",
        ports=(64, "estimate"),
        port_gbps=(400, "estimate"),
        height_u=(4, "estimate"),
        power_watts=(1200, "estimate"),
        optic_watts=OPTIC_400G,
        weight_kg=(50, "estimate"),
    ),
    _entry(
        "sn5600",
        "NVIDIA Spectrum-4 Ethernet, with 64 ports of 800G that split into 128 of 400G.",
        ports=(64, NVIDIA_SHEETS),
        port_gbps=(800, NVIDIA_SHEETS),
        height_u=(2, NETBOX_LIBRARY),
        power_watts=(1500, "estimate: 940 W is typical, and no maximum was found"),
        optic_watts=(17, "a twin-port module; NVIDIA MMS4X00 specifications"),
        weight_kg=(23.5, NETBOX_LIBRARY),
    ),
    _entry(
        "arista-7808",
        "Arista 7808 Ethernet chassis with eight line cards of 36 ports.",
        ports=(288, NETBOX_LIBRARY),
        port_gbps=(400, NETBOX_LIBRARY),
        height_u=(16, NETBOX_LIBRARY),
        power_watts=(9244, "the maxima of 8 line cards, 6 fabric modules and 2 supervisors in aristanetworks/sonic"),
        optic_watts=OPTIC_400G,
        weight_kg=(300, "estimate: the 101 kg that is listed appears to be the bare chassis"),
    ),
)

CATALOGUE: dict[str, dict[str, Record]] = {
    "server_profiles": {record["name"]: record for record in SERVER_PROFILES},
    "rack_types": {record["name"]: record for record in RACK_TYPES},
    "switch_models": {record["name"]: record for record in SWITCH_MODELS},
    "rack_pdus": {record["name"]: record for record in RACK_PDUS},
}

_DISPLAY_NAMES = {
    "grand-teton-h100": "Grand Teton H100",
    "dgx-h100": "DGX H100",
    "dgx-h200": "DGX H200",
    "dgx-a100": "DGX A100",
    "dgx-b200": "DGX B200",
    "dgx-b300": "DGX B300",
    "mi300x": "Supermicro MI300X",
    "gb200-nvl72": "GB200 NVL72",
    "gb300-nvl72": "GB300 NVL72",
    "orv3": "Open Rack v3",
    "orv3-door": "Open Rack v3 with rear door",
    "eia-48u": "48U cabinet",
    "eia-48u-door": "48U cabinet with rear door",
    "eia-42u": "42U cabinet",
    "gb200-nvl72-rack": "GB200 NVL72 rack",
    "gb300-nvl72-rack": "GB300 NVL72 rack",
    "catalina-air": "Catalina rack with side racks",
    "qm9700": "Quantum-2 QM9700",
    "q3400": "Quantum-X800 Q3400",
    "minipack2": "Minipack2",
    "sn5600": "Spectrum-4 SN5600",
    "arista-7808": "Arista 7808",
    **PDU_NAMES,
}

_USUAL_RACKS: dict[str, Record] = {
    "grand-teton-h100": {"rack_type": "orv3", "max_servers": 2},
    "gb200-nvl72": {"rack_type": "gb200-nvl72-rack", "min_servers": 18, "max_servers": 18},
    "gb300-nvl72": {"rack_type": "gb300-nvl72-rack", "min_servers": 18, "max_servers": 18},
}


def display_name(name: str) -> str:
    """What people call an entry, or a build that is named after one. Any other name is the user's own, and stays."""
    return _DISPLAY_NAMES.get(name, name)


def copy_for_site(entry: Record, zones: Iterable[Record]) -> Record:
    """A coolant curve does nothing without a supply temperature, but it would make the site's file format 2."""
    needs_curve = any("supply_c" in zone for zone in zones)
    return copy.deepcopy({field: value for field, value in entry.items() if needs_curve or field != "coolant_curve"})


def suggested_build(profile: str) -> Record:
    """The way in which a server profile is usually racked."""
    rack = _USUAL_RACKS.get(profile, {"rack_type": "eia-48u", "max_servers": 4})
    return {"name": profile, "server_profile": profile, **rack}


def understated_switches(models: Iterable[Record]) -> Iterator[str]:
    """A site's copy is never changed for it. So it is told where a figure that it never edited has proved too low."""
    for model in models:
        entry = CATALOGUE["switch_models"].get(model["name"])
        if entry and "power_watts" in sources_of(model) and model["power_watts"] < entry["power_watts"]:
            yield (
                f"The site's {model['name']} draws {model['power_watts']:,.0f} W without optics, but the catalogue "
                f"now gives {entry['power_watts']:,.0f} W. Correct the site's switch model before you order power."
            )


DEFAULT_BUILD = suggested_build("grand-teton-h100")
