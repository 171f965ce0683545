"""Puts switches into a plan's network racks, near the servers that they serve, and verifies that they fit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from optimizer.cluster.fleet import Fleet
from optimizer.cluster.network import CORE_RACK, Home, Network
from optimizer.cluster.topology import Topology
from optimizer.site import words
from optimizer.site.amounts import ONE, exact
from optimizer.site.problem import Place

# The centre of every position, in metres from the site's origin.
Centres = Mapping[tuple[str, str, int], tuple[float, float]]


class SwitchRack(NamedTuple):
    rule: str
    place: Place
    switches: list[int]  # from the bottom up


@dataclass(frozen=True, eq=False)
class Housing:
    network: Network
    fleet: Fleet

    @cached_property
    def topology(self) -> Topology:
        return self.network.topology(self.fleet)

    @cached_property
    def switches_by_home(self) -> dict[Home, list[int]]:
        """The switches outside GPU racks, in the order in which they fill racks."""
        switches = self.topology.switches
        homes = defaultdict(list)
        for index in sorted(
            range(len(switches)), key=lambda index: (switches[index].unit is None, switches[index].unit or 0)
        ):
            if switches[index].rack is None:
                homes[self.network.home_of(switches[index], switches[0].area or "")].append(index)
        return dict(homes)

    @cached_property
    def places_by_home(self) -> dict[Home, list[Place]]:
        homes = defaultdict(list)
        for rack in self.fleet.plan.racks:
            if rack.support in self.network.rack_designs:
                area = self.network.area_of(self.fleet.problem.positions[rack.place].hookup)
                homes[rack.support or "", None if rack.support == CORE_RACK else area].append(rack.place)
        return dict(homes)

    def racks_needed(self, home: Home) -> int:
        return self.network.rack_designs[home[0]].racks_for(len(self.switches_by_home.get(home, ())))

    def shortfalls(self) -> dict[Home, int]:
        """The racks that are missing for the fabric that this very plan needs."""
        missing = {
            home: self.racks_needed(home) - len(self.places_by_home.get(home, ())) for home in self.switches_by_home
        }
        return {home: count for home, count in missing.items() if count > 0}

    def shortfall_sentences(self) -> Iterator[str]:
        for (rule, area), count in self.shortfalls().items():
            where = words.area("site" if area is None else self.network.scope, (area or "",))
            switches = len(self.switches_by_home[rule, area])
            yield words.sentence(f"{where} lacks {words.counted(count, f'{rule} rack')} for its {switches:,} switches")

    def fill_racks(self, centres: Centres) -> list[SwitchRack]:
        """Shares each home's switches evenly among its racks, and matches shares to racks by distance."""
        points, weights = self._ideal_points(centres)
        racks = []
        for home, switches in self.switches_by_home.items():
            places = self.places_by_home[home]
            shares = np.array_split(switches, min(len(places), len(switches)))
            ideals = np.array([np.average(points[share], axis=0, weights=weights[share]) for share in shares])
            distances = cdist(ideals, [centres[place] for place in places], "sqeuclidean")
            for share, place in zip(*linear_sum_assignment(distances), strict=True):
                racks.append(SwitchRack(home[0], places[place], shares[share].tolist()))
        return racks

    def overfull(self, racks: list[SwitchRack]) -> Iterator[str]:
        """Adds up each rack's switches afresh, against what the optimizer was told to allow for."""
        settings = self.network.settings
        for rack in racks:
            models = [self.topology.switches[index].model for index in rack.switches]
            allowed = self.fleet.problem.scenario.support[rack.rule].load
            kg = exact(settings.cabinet_kg) + sum(exact(model.weight_kg) for model in models)
            for unit, load, limit in (
                ("U", sum(exact(model.height_u) for model in models), settings.rack_u),
                ("kW", sum(exact(model.peak_watts) for model in models) / 1000, allowed.power / ONE),
                ("kg", kg, allowed.weight / ONE),
            ):
                if float(load) > limit:
                    yield f"The switches at {rack.place} take {float(load):g} {unit}, and the rack has {limit:g}."

    def _ideal_points(self, centres: Centres) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For each switch, the mean position of the servers below it. Leaves weigh most: their cables are short."""
        topology = self.topology
        count, links = len(topology.switches), topology.server_links
        servers = np.array([centres[server.place] for server in self.fleet.servers])
        points = np.zeros((count, 2))
        np.add.at(points, links.upper, servers[links.lower])
        served = topology.links_at(links.upper)
        # A leaf with no servers yet stands with the one before it.
        used = np.maximum.accumulate(np.where(served > 0, np.arange(count), 0))
        points = np.where(topology.tiers[:, None] == 0, points[used] / served[used, None], 0)
        links = topology.switch_links
        downlinks = topology.links_at(links.upper)
        for tier in range(1, int(topology.tiers.max()) + 1):
            up = topology.tiers[links.upper] == tier
            np.add.at(points, links.upper[up], points[links.lower[up]] / downlinks[links.upper[up], None])
        return points, np.where(topology.tiers == 0, 100.0, 1.0)
