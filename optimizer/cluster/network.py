"""A scenario's fabric on its site: which design, and which kind of rack holds which switch."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from optimizer.cluster.bundles import Shape, fullest_packing, names_a_network_rack, shapes_of
from optimizer.cluster.fleet import Fleet, Server
from optimizer.cluster.infiniband import FatTree
from optimizer.cluster.rack_design import RackDesign, design_rack, positions_in_scope
from optimizer.cluster.roce import Clos
from optimizer.cluster.settings import Fabric, Unbuildable, read, scenario_of, switch_model
from optimizer.cluster.standing import is_joined, standing_servers, standing_support
from optimizer.cluster.topology import LEAF, SPINE, Host, Switch, Topology
from optimizer.site.amounts import ceil_div, exact
from optimizer.site.fit import most_servers
from optimizer.site.hardware import Record
from optimizer.site.problem import ExistingRack, Fill, Hookup, Problem

# The names of the support rules. The last stands anywhere on the site, the others with the servers that they serve.
LEAF_RACK, POD_RACK, CORE_RACK = "fabric-leaves", "fabric-pod", "fabric-core"
NETWORK_RACKS = (LEAF_RACK, POD_RACK, CORE_RACK)

# A server with more GPUs than this is cabled as several.
MOST_RAILS = 8
# A pod with no more positions than this is a row or two, and may have its network racks beside it.
SMALL_POD = 32

# A rule's name, and the pod or hall that its racks stand in (None for the whole site).
Home = tuple[str, str | None]


class StandingRack(NamedTuple):
    """A network rack of an earlier approved plan."""

    rack: ExistingRack
    home: Home
    design: RackDesign


@dataclass(frozen=True)
class Network:
    settings: Fabric
    design: FatTree | Clos
    scope: str  # pod or hall: where the network racks of a server stand
    rack_designs: Mapping[str, RackDesign]
    rack_leaves: Mapping[str, int]  # by build; empty unless leaves stand in the GPU racks
    one_area: bool
    two_tiers: bool
    joined: bool = False
    pod_halls: Mapping[str | None, str | None] = field(default_factory=dict)  # where small pods share a hall's racks
    own_racks: Mapping[str, RackDesign] = field(default_factory=dict)  # the lineups' network racks, by support rule
    standing_racks: Sequence[StandingRack] = ()

    @property
    def nearest_rule(self) -> str:
        """That whose switches the lineups' own network racks take."""
        return LEAF_RACK if LEAF_RACK in self.rack_designs else POD_RACK

    def area_of(self, hookup: Hookup) -> str | None:
        return hookup.pod if self.scope == "pod" else hookup.hall

    def home_at(self, rule: str, hookup: Hookup) -> Home:
        return rule, None if rule == CORE_RACK else self.area_of(hookup)

    def home_of(self, switch: Switch, only_area: str) -> Home:
        """Where a switch belongs that is in no GPU rack."""
        area = self.pod_halls.get(switch.area, switch.area)
        if isinstance(self.design, Clos):
            return {LEAF: LEAF_RACK, SPINE: POD_RACK}.get(switch.tier, CORE_RACK), area
        if self.one_area:
            return POD_RACK, self.pod_halls.get(only_area, only_area)
        with_servers = switch.tier == LEAF or (switch.tier == SPINE and not self.two_tiers)
        return (POD_RACK, area) if with_servers else (CORE_RACK, None)

    def switches_due(self, rule: str, gpus: int, largest_area: int) -> int:
        """The switches in a rule's racks for so many GPUs in its scope. Uneven pods or racks can need more."""
        design = self.design
        if isinstance(design, FatTree):
            sizes = design.tier_sizes(leaves := design.leaves(gpus))
            if self.one_area:
                return sum(sizes)
            if rule == POD_RACK:
                return leaves if self.two_tiers else leaves + leaves * design.downlinks // design.half
            return sum(sizes[1 if self.two_tiers else 2 :])
        if rule == LEAF_RACK:
            in_bundles = min(ceil_div(gpus * leaves, each) for each, leaves in design.rack_shapes)
            return design.leaves_for(gpus) if design.has_full_leaves else in_bundles
        if rule == POD_RACK and self.pod_halls:
            # How the hall's GPUs fall into zones is not known, but the spines need a port for each uplink.
            return math.ceil(gpus * design.links_per_gpu * design.uplink_ratio / design.spine_downlinks)
        if rule == POD_RACK:
            return design.spines_for(gpus)
        if gpus <= min(largest_area, design.one_zone_gpus):
            return 0
        return design.cores_for(Fraction(gpus * design.links_per_gpu) / design.oversubscription)

    def topology(self, fleet: Fleet, servers: Sequence[Server]) -> Topology:
        by_pod, design = self.scope == "pod" or self.pod_halls, self.design
        hosts = [
            Host(each.pod if by_pod else each.place.hall, each.rack, each.gpus, each.stage, bundle, each.lineup)
            for each, bundle in zip(servers, self._bundles(fleet, servers), strict=True)
        ]
        if isinstance(design, FatTree):
            return design.design(hosts)
        gpus = Counter[int]()
        for server in servers if self.rack_leaves else ():
            gpus[server.rack] += server.gpus
        builds = {server.rack: server.fill.build for server in servers}
        # A rack of an earlier plan may be of a build that this scenario lacks.
        leaves = {rack: max(self.rack_leaves.get(builds[rack], 0), design.leaves_for(n)) for rack, n in gpus.items()}
        return design.design(hosts, leaves)

    def _bundles(self, fleet: Fleet, servers: Sequence[Server]) -> Iterator[Hashable]:
        """For each server, the first of its lineup and NVLink domain that this design can keep together."""
        domains = [fleet.nvlink_domain(each) if fleet.servers_in_domain(each.fill) > 1 else None for each in servers]
        gpus = Counter[Hashable]()
        for server, domain in zip(servers, domains, strict=True):
            gpus[server.lineup] += server.gpus
            gpus[domain] += server.gpus
        for server, domain in zip(servers, domains, strict=True):
            if not self.joined:
                yield None
            elif isinstance(self.design, Clos):
                yield domain or server.lineup
            else:
                yield next((b for b in (server.lineup, domain) if b and gpus[b] <= self.design.unit_gpus), None)


def read_network(document: Record, problem: Problem) -> Network | None:
    """`rack_leaves`, `two_tiers` and `joined` are no fields of the site file: `with_support` works them out."""
    record = scenario_of(document).get("fabric")
    if record is None:
        return None
    settings, rack_leaves, joined = read(Fabric, record), record.get("rack_leaves", {}), is_joined(document)
    design = read_design(document, problem)
    shapes = shapes_of(document, problem, standing_servers(document, problem)) if joined else set()
    pod_halls = _halls_of_small_pods(problem) if joined and document.get("pods") else {}
    # A server's InfiniBand cable is too short to leave its hall, whether or not the site names pods.
    scope = "pod" if (document.get("pods") or isinstance(design, Clos)) and not pod_halls else "hall"
    positions = positions_in_scope(problem)
    one_area = len({position.hookup.within(scope) for position in positions} - {None}) <= 1
    if isinstance(design, Clos):
        design = _for_racks(design, problem, rack_leaves) if rack_leaves else _for_bundles(design, shapes)
        models = {} if rack_leaves else {LEAF_RACK: design.leaf}
        models |= {POD_RACK: design.spine, CORE_RACK: design.core}
    else:
        design = _for_units(design, shapes)
        models = dict.fromkeys([POD_RACK] if one_area else [POD_RACK, CORE_RACK], design.model)
    rack_designs = {
        rule: design_rack(
            positions, settings, model.name, height_u=model.height_u, watts=model.peak_watts, kg=model.weight_kg
        )
        for rule, model in models.items()
    }
    two_tiers = record.get("two_tiers", False)
    network = Network(settings, design, scope, rack_designs, rack_leaves, one_area, two_tiers, joined, pod_halls)
    return _with_other_racks(network, document, problem) if joined else network


def _with_other_racks(network: Network, document: Record, problem: Problem) -> Network:
    """The lineups' network racks, and those that stand already."""
    lineups = (slots for slots in problem.scenario.lineups.values() if any(slot.gpus for slot in slots))
    rules = (slot.support for slots in lineups for slot in slots if slot.support)
    nearest, standing = network.rack_designs[network.nearest_rule], []
    own = {rule.name: nearest.sized_for(rule.load) for rule in rules if names_a_network_rack(rule.name)}
    for role, rack in standing_support(document, problem):
        if role in own or role in NETWORK_RACKS:
            rule = role if role in network.rack_designs else network.nearest_rule
            design = network.rack_designs[rule].sized_for(rack.load)
            standing.append(StandingRack(rack, network.home_at(rule, rack.hookup), design))
    return replace(network, own_racks={name: each for name, each in own.items() if each.holds}, standing_racks=standing)


def _halls_of_small_pods(problem: Problem) -> dict[str | None, str | None]:
    """Empty unless network racks inside some small pod would take its GPUs' place, and each pod has one hall."""
    sizes, scenario = Counter[tuple[str | None, str | None]](), problem.scenario
    for position, count in Counter(problem.positions.values()).items():
        if problem.in_scope(position.hookup) and not position.blocked:
            sizes[position.hookup.pod, position.hookup.hall] += count
    halls: dict[str | None, str | None] = {pod: hall for pod, hall in sizes if pod is not None}
    block = min(ceil_div(scenario.block_gpus, max(1, f.gpus * f.max_servers)) * f.width for f in scenario.fills)
    # Network racks can take as many positions as the GPU racks that they serve.
    tight = (
        size <= SMALL_POD and (sizes[None, hall] or 1 < block <= size < 2 * block)
        for (pod, hall), size in list(sizes.items())
        if pod is not None
    )
    return halls if any(tight) and len(halls) == sum(pod is not None for pod, _ in sizes) else {}


def read_design(document: Record, problem: Problem) -> FatTree | Clos:
    """Links run at the slowest of the NICs and ports. A faster NIC takes several."""
    settings = read(Fabric, scenario_of(document)["fabric"])
    leaf, spine, core = (switch_model(document, name) for name in settings.switch_names)
    link_gbps = min(settings.nic_gbps, leaf.port_gbps, spine.port_gbps, core.port_gbps)
    links_per_gpu = ceil_div(settings.nic_gbps, link_gbps)
    if settings.kind == "infiniband":
        rails = settings.rails or min(MOST_RAILS, max(fill.gpus for fill in problem.scenario.fills))
        return FatTree(leaf, link_gbps, links_per_gpu, rails)
    ratios = exact(settings.oversubscription), exact(settings.uplink_ratio)
    design = Clos(leaf, spine, core, link_gbps, links_per_gpu, *ratios, settings.zone_leaves)
    if design.leaf_downlinks < links_per_gpu:
        raise Unbuildable(
            f"A {leaf.name} has too few ports to serve one GPU. Lower the leaf uplink ratio, or choose another."
        )
    return design


def fullest_racks(problem: Problem) -> dict[Fill, int]:
    """The most servers that any position takes in one rack; 0 if none takes any."""
    positions = positions_in_scope(problem)
    return {
        fill: max((most_servers(problem, position, fill) for position in positions), default=0)
        for fill in problem.scenario.fills
    }


def _for_racks(design: Clos, problem: Problem, rack_leaves: Mapping[str, int]) -> Clos:
    shapes = {
        (servers * fill.gpus, rack_leaves[fill.build])
        for fill, most in fullest_racks(problem).items()
        for servers in range(fill.min_servers, most + 1)
    }
    return replace(design, rack_shapes=tuple(sorted(shapes)))


def _for_bundles(design: Clos, shapes: set[Shape]) -> Clos:
    sizes = {domain or shape.lineup_gpus for shape in shapes for domain in shape.domains} or {None}
    leaves = {(gpus, design.leaves_for(gpus)) if gpus else design.full_leaf for gpus in sizes}
    return replace(design, rack_shapes=tuple(sorted(leaves)))


def _for_units(design: FatTree, shapes: set[Shape]) -> FatTree:
    """Where all servers come in bundles, a leaf may have ports that none can take."""
    room, sizes = design.unit_gpus, set[int | None]()
    for shape in shapes:
        sizes |= {shape.lineup_gpus} if shape.lineup_gpus and shape.lineup_gpus <= room else shape.domains
    if not sizes or any(size is None or size > room for size in sizes):
        return design
    return replace(design, most_servers=ceil_div(fullest_packing(set(filter(None, sizes)), room), design.rails))
