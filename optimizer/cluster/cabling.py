"""The fabric on the floor: where each switch stands, and every cable with its length and medium."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from optimizer.cluster.housing import Centres, Housing
from optimizer.cluster.names import device_names
from optimizer.cluster.topology import Indexes, Links
from optimizer.cluster.trays import Trays
from optimizer.site.amounts import ceil_div
from optimizer.site.planned import planned_site
from optimizer.site.problem import Place

MEDIA = ("copper", "multimode", "single-mode")
COPPER = 0


class Cable(NamedTuple):
    """From the end nearer the GPU to the other. Ports count from 1."""

    a_device: str
    a_port: int
    a_place: Place
    b_device: str
    b_port: int
    b_place: Place
    medium: str
    length_m: float
    over_limit: bool
    stage: int


class Cabling:
    """Arrays hold one entry for each cable: first the servers', then those between switches."""

    def __init__(self, housing: Housing, centres: Centres) -> None:
        self.housing, self.topology, self.settings = housing, housing.topology, housing.network.settings
        self.servers = housing.fleet.servers
        self.racks = housing.fill_racks(centres)
        self.trays = Trays(centres, self.settings)
        self.trays.centre_on(
            rack.places
            for rack in planned_site(housing.fleet.problem, housing.fleet.plan).racks.values()
            if rack.needs.width > 1
        )
        below, between = self.topology.server_links, self.topology.switch_links
        self.links = Links.join([below, between])
        switch_spots = self.trays.spots(self.switch_places)
        server_spots = self.trays.spots(server.place for server in self.servers)
        starts = np.concatenate([server_spots[below.lower], switch_spots[between.lower]])
        self.lengths = self.trays.lengths(starts, switch_spots[self.links.upper])
        # The tier of each cable's upper end: 0 for a server's cable.
        self.tiers = self.topology.tiers[self.links.upper]
        settings = self.settings
        self.media = np.select([self.lengths <= settings.copper_m, self.lengths <= settings.multimode_m], [0, 1], 2)
        self.over_limit = self.lengths > np.where(self.tiers == 0, settings.server_cable_m, settings.single_mode_m)
        self.over_limit |= self.lengths > settings.single_mode_m

    @cached_property
    def switch_stages(self) -> Indexes:
        """A switch stands already only if its rack does."""
        stages = self.housing.stages.copy()
        for rack in self.racks:
            stages[rack.switches] = np.maximum(stages[rack.switches], rack.stage)
        return stages

    @cached_property
    def stages(self) -> Indexes:
        """A cable comes with the later of its ends."""
        below, between = self.topology.server_links, self.topology.switch_links
        servers = np.array([server.stage for server in self.servers])
        lower = np.concatenate([servers[below.lower], self.switch_stages[between.lower]])
        return np.maximum(lower, self.switch_stages[self.links.upper])

    @cached_property
    def switch_places(self) -> list[Place]:
        gpu_racks = {server.rack: server.place for server in self.servers}
        housed = {switch: rack.place for rack in self.racks for switch in rack.switches}
        switches = enumerate(self.topology.switches)
        return [housed[index] if switch.rack is None else gpu_racks[switch.rack] for index, switch in switches]

    @cached_property
    def switch_names(self) -> list[str]:
        """Numbered in the order in which they come."""
        order, switches = np.argsort(self.switch_stages, kind="stable").tolist(), self.topology.switches
        devices = ((self.switch_places[index], switches[index].tier_name) for index in order)
        names = dict(zip(order, device_names(self.housing.fleet.all_rack_names, devices), strict=True))
        return [names[index] for index in range(len(switches))]

    @cached_property
    def switch_watts(self) -> list[float]:
        """With the optics that each switch holds. Split ports share one."""
        optical = self.media != COPPER
        ends = np.concatenate([self.links.upper[optical], self.links.lower[optical & (self.tiers > 0)]])
        link_gbps, models = self.topology.link_gbps, (switch.model for switch in self.topology.switches)
        return [
            model.power_watts + ceil_div(optics, model.port_gbps // link_gbps) * model.optic_watts
            for model, optics in zip(models, self.topology.links_at(ends).tolist(), strict=True)
        ]

    def cables(self) -> Iterator[Cable]:
        switches = list(zip(self.switch_names, self.switch_places, strict=True))
        servers = [(server.name, server.place) for server in self.servers]
        arrays = (*self.links, self.tiers, self.media, self.lengths, self.over_limit, self.stages)
        for start in range(0, self.links.size, 50_000):
            batch = zip(*(array[start : start + 50_000].tolist() for array in arrays), strict=True)
            for lower, lower_port, upper, upper_port, tier, medium, *rest in batch:
                (a, a_place), (b, b_place) = (switches if tier else servers)[lower], switches[upper]
                yield Cable(a, lower_port + 1, a_place, b, upper_port + 1, b_place, MEDIA[medium], *rest)
