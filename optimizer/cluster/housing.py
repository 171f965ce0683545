"""Puts switches into a plan's network racks, near the servers that they serve, and verifies that they fit."""

import math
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
from optimizer.cluster.network import CORE_RACK, NETWORK_RACKS, Home, Network
from optimizer.cluster.rack_design import RackDesign
from optimizer.cluster.standing import STANDING
from optimizer.cluster.topology import Indexes, Topology
from optimizer.site import words
from optimizer.site.amounts import ONE, exact
from optimizer.site.problem import Place

# The centre of every position, in metres from the site's origin.
Centres = Mapping[tuple[str, str, int], tuple[float, float]]
Points = NDArray[np.float64]


class SwitchRack(NamedTuple):
    rule: str
    place: Place
    design: RackDesign
    stage: int
    switches: list[int]  # from the bottom up


@dataclass(frozen=True, eq=False)
class Housing:
    network: Network
    fleet: Fleet

    @cached_property
    def topology(self) -> Topology:
        return self.network.topology(self.fleet, self.fleet.servers)

    @cached_property
    def stages(self) -> Indexes:
        """When each switch is needed. Of those that earlier GPUs hang on, as many stand as they need by themselves."""
        fleet, stages, tiers = self.fleet, self.topology.stages.copy(), self.topology.tiers
        if fleet.standing_gpus:
            alone = self.network.topology(fleet, [server for server in fleet.servers if server.stage == STANDING])
            for tier in range(int(tiers.max()) + 1):
                standing = np.flatnonzero((stages == STANDING) & (tiers == tier))
                stages[standing[(alone.tiers == tier).sum() :]] = fleet.first_stage
        return stages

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
        for home in [home for home in homes if home[0] != CORE_RACK] if self.fleet.standing_gpus else ():
            # No rule brings racks to a pod without new GPUs, so what its own racks cannot hold stands elsewhere.
            room = sum(rack.design.holds for rack in self.racks_by_home.get(home, ()) if rack.stage == STANDING)
            earlier = [index for index in homes[home] if self.topology.stages[index] == STANDING]
            if (over := set(sorted(earlier, key=self.topology.tiers.__getitem__)[room:])) and not self.network.one_area:
                homes[home] = [index for index in homes[home] if index not in over]
                homes[self._refuge(home[0])] += sorted(over)
        return {home: held for home, held in homes.items() if held}

    def _refuge(self, rule: str) -> Home:
        designs, fleet = self.network.rack_designs, self.fleet
        if CORE_RACK in designs and designs[CORE_RACK] == designs[rule]:
            return CORE_RACK, None
        first = next(server for server in fleet.servers if server.stage == fleet.first_stage)
        return self.network.home_at(rule, fleet.problem.positions[first.place].hookup)

    @cached_property
    def racks_by_home(self) -> dict[Home, list[SwitchRack]]:
        """Still empty: those that stand, and then the plan's, among them the lineups' own."""
        network, fleet, homes = self.network, self.fleet, defaultdict(list)
        for rack, home, design in network.standing_racks:
            homes[home].append(SwitchRack(home[0], fleet.place_of(rack), design, STANDING, []))
        with_gpus = {rack.lineup for rack in fleet.plan.racks if rack.build} - {None}
        for new in fleet.plan.racks:
            name = new.support or ""
            if name in network.rack_designs or (name in network.own_racks and new.lineup in with_gpus):
                rule = name if name in network.rack_designs else network.nearest_rule
                home = network.home_at(rule, fleet.problem.positions[new.place].hookup)
                design = network.own_racks.get(name) or network.rack_designs[name]
                homes[home].append(SwitchRack(name, new.place, design, fleet.stage_of(new), []))
        return dict(homes)

    def ruled_racks(self, home: Home) -> list[SwitchRack]:
        """Those that the plan has for the fabric's rule."""
        return [rack for rack in self.racks_by_home.get(home, ()) if rack.rule in NETWORK_RACKS and rack.stage]

    def racks_needed(self, home: Home, stage: int) -> int:
        """Of the fabric's rule, by then."""
        if stage < self.fleet.first_stage:
            return 0
        switches = int((self.stages[self.switches_by_home.get(home, [])] <= stage).sum())
        others = (rack for rack in self.racks_by_home.get(home, ()) if rack.rule not in NETWORK_RACKS or not rack.stage)
        room = sum(rack.design.holds for rack in others if rack.stage <= stage)
        return self.network.rack_designs[home[0]].racks_for(max(0, switches - room))

    def shortfalls_by(self, stage: int) -> dict[Home, int]:
        missing = {
            home: self.racks_needed(home, stage) - sum(rack.stage <= stage for rack in self.ruled_racks(home))
            for home in self.switches_by_home
        }
        return {home: count for home, count in missing.items() if count > 0}

    def shortfalls(self) -> dict[Home, int]:
        """The racks that are missing for the fabric that this very plan needs, in the period that lacks most."""
        missing = (pair for stage in self.fleet.stages.values() for pair in self.shortfalls_by(stage).items())
        return dict(sorted(missing, key=lambda pair: pair[1]))

    def shortfall_sentences(self) -> Iterator[str]:
        told = set()
        for period, stage in self.fleet.stages.items():
            for home, count in self.shortfalls_by(stage).items():
                if home not in told:
                    told.add(home)
                    where = words.area("site" if home[1] is None else self.network.scope, (home[1] or "",))
                    switches = (self.stages[self.switches_by_home[home]] <= stage).sum()
                    text = f"{where} lacks {words.counted(count, f'{home[0]} rack')} for its {switches:,} switches"
                    yield words.sentence(f"in {period}, {text}" if period else text)

    def fill_racks(self, centres: Centres) -> list[SwitchRack]:
        """The racks that hold any switch."""
        points, weights = self._ideal_points(centres)
        filled = []
        for home, switches in self.switches_by_home.items():
            racks = [rack._replace(switches=[]) for rack in self.racks_by_home[home]]
            spots = np.array([centres[rack.place] for rack in racks])
            if len({(rack.design, rack.stage) for rack in racks}) == 1 == len(set(self.stages[switches].tolist())):
                # Like racks get even shares, which are matched to them by distance.
                shares = np.array_split(switches, min(len(racks), len(switches)))
                ideals = np.array([np.average(points[share], axis=0, weights=weights[share]) for share in shares])
                for share, rack in zip(*linear_sum_assignment(cdist(ideals, spots, "sqeuclidean")), strict=True):
                    racks[rack].switches.extend(shares[share].tolist())
            else:
                self._fill_in_turn(racks, spots, switches, points)
            filled += [rack for rack in racks if rack.switches]
        return filled

    def _fill_in_turn(self, racks: list[SwitchRack], spots: Points, switches: list[int], points: Points) -> None:
        """Period by period, leaves first, each switch takes the nearest rack that is there and has room."""
        room, stages = np.array([rack.design.holds for rack in racks]), np.array([rack.stage for rack in racks])
        for switch in sorted(switches, key=lambda index: (self.stages[index], self.topology.tiers[index])):
            able = np.flatnonzero((room > 0) & (stages <= self.stages[switch]))
            able = able if len(able) else np.flatnonzero((room > 0) & (stages <= self.fleet.first_stage))
            nearest = able[np.abs(spots[able] - points[switch]).sum(axis=1).argmin()]
            room[nearest] -= 1
            racks[nearest].switches.append(switch)

    def overfull(self, racks: list[SwitchRack]) -> Iterator[str]:
        """Adds up each rack's switches afresh, against what the optimizer was told to allow for."""
        settings, standing = self.network.settings, {self.fleet.place_of(r): r for r, *_ in self.network.standing_racks}
        for rack in racks:
            models = [self.topology.switches[index].model for index in rack.switches]
            allowed = (self.fleet.problem.scenario.support[rack.rule] if rack.stage else standing[rack.place]).load
            kg = exact(settings.cabinet_kg) + sum(exact(model.weight_kg) for model in models)
            for unit, load, limit in (
                ("U", sum(exact(model.height_u) for model in models), settings.rack_u),
                ("kW", sum(exact(model.peak_watts) for model in models) / 1000, allowed.peak / ONE),
                ("kg", kg, allowed.weight / ONE or math.inf),
            ):
                if float(load) > limit:
                    yield f"The switches at {rack.place} take {float(load):g} {unit}, and the rack has {limit:g}."

    def _ideal_points(self, centres: Centres) -> tuple[Points, Points]:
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
