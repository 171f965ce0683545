"""The catalogue's lineups, and adding one to a scenario with the builds and support racks that it needs."""

import itertools
from dataclasses import dataclass

from inventory.sitefile.catalogue import CATALINA, CATALOGUE, DESIGN_GUIDE, LLAMA_3, display_name
from inventory.sitefile.fields import Record


@dataclass(frozen=True, kw_only=True)
class Lineup:
    """`racks` GPU racks, with `network_racks` in their middle, which keeps the longest cable short.

    The two notes say where the figures come from, as the catalogue's do.
    """

    title: str
    server_profile: str
    rack_type: str
    racks: int
    servers: int
    source: str
    network_racks: int = 0
    network_kw: float = 0
    network_kg: float = 0
    network_source: str = ""

    @property
    def gpus(self) -> int:
        return self.racks * self.servers * CATALOGUE["server_profiles"][self.server_profile]["gpus"]

    @property
    def positions(self) -> int:
        return self.racks * CATALOGUE["rack_types"][self.rack_type].get("width_positions", 1) + self.network_racks

    @property
    def rack_kw(self) -> float:
        server, frame = CATALOGUE["server_profiles"][self.server_profile], CATALOGUE["rack_types"][self.rack_type]
        watts = server["gpus"] * server["gpu_watts"] + server["other_watts"]
        return (self.servers * watts + frame.get("overhead_watts", 0)) / 1000

    @property
    def power_kw(self) -> float:
        return self.racks * self.rack_kw + self.network_racks * self.network_kw


LINEUPS = {
    "superpod-h100": Lineup(
        title="SuperPOD H100 scalable unit",
        server_profile="dgx-h100",
        rack_type="eia-48u",
        racks=8,
        servers=4,
        source=f"32 systems, four to a rack; {DESIGN_GUIDE}",
        network_racks=1,
        network_kw=20.7,
        network_kg=336,
        network_source="estimate: the reference architecture's 8 leaf and 4 spine QM9700, at 1,720 W, in one cabinet",
    ),
    "gb200-unit": Lineup(
        title="8 x GB200 NVL72",
        server_profile="gb200-nvl72",
        rack_type="gb200-nvl72-rack",
        racks=8,
        servers=18,
        source="a scalable unit of 8 racks; NVIDIA DGX SuperPOD GB200 reference architecture",
        network_racks=2,
        network_kw=24.1,
        network_kg=366,
        network_source="estimate: 576 ports of 400G take 18 leaf and 9 spine QM9700, at 1,720 W, 14 to a cabinet",
    ),
    "gb300-unit": Lineup(
        title="8 x GB300 NVL72",
        server_profile="gb300-nvl72",
        rack_type="gb300-nvl72-rack",
        racks=8,
        servers=18,
        source="estimate: 8 racks, as in the GB200's scalable unit",
        network_racks=3,
        network_kw=28,
        network_kg=398,
        network_source="estimate: 576 ports of 800G take 8 leaf and 4 spine Q3400, at 7,000 W, 4 to a cabinet",
    ),
    "catalina": Lineup(
        title="Catalina with side racks",
        server_profile="gb200-nvl72",
        rack_type="catalina-air",
        racks=2,
        servers=9,
        source=f"72 GPUs in two IT racks, with two side racks at each end; {CATALINA}. Its trays are taken as NVIDIA's",
    ),
    "grand-teton-row": Lineup(
        title="Grand Teton row",
        server_profile="grand-teton-h100",
        rack_type="orv3",
        racks=16,
        servers=2,
        source=f"estimate: a twelfth of the pod of 192 racks, each of two servers, in {LLAMA_3}",
        network_racks=1,
        network_kw=12.2,
        network_kg=458,
        network_source="estimate: one Arista 7808 with its optics, for the row's 256 uplinks",
    ),
}


def add_lineup(scenario: Record, key: str) -> Record:
    """A new scenario that also has the lineup, whose slots come last. Nothing that it had is changed.

    The lineup gets a build of its own, because a build that a lineup names may not stand alone.
    """
    lineup = LINEUPS[key]
    builds, support, slots = (list(scenario.get(table) or ()) for table in ("builds", "support", "lineup_slots"))
    name = unused(lineup.title, slots, "lineup")
    build = unused(f"{display_name(lineup.server_profile)} in lineups", builds)
    hardware = {"server_profile": lineup.server_profile, "rack_type": lineup.rack_type}
    builds.append({"name": build, **hardware, "min_servers": lineup.servers, "max_servers": lineup.servers})
    gpu_racks: Record = {"build": build, "servers": lineup.servers}
    added = [gpu_racks | {"count": lineup.racks}]
    if lineup.network_racks:
        network = unused(f"{display_name(lineup.server_profile)} network", support)
        support.append({"name": network, "power_kw": lineup.network_kw, "weight_kg": lineup.network_kg})
        half = gpu_racks | {"count": lineup.racks // 2}
        added = [half, {"support": network, "count": lineup.network_racks}, half]
    slots += [{"lineup": name, "slot": number} | slot for number, slot in enumerate(added, 1)]
    return scenario | {"builds": builds, "lineup_slots": slots} | ({"support": support} if support else {})


def unused(name: str, records: list[Record], field: str = "name") -> str:
    taken = {record.get(field) for record in records}
    numbered = (f"{name} ({number})" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)
