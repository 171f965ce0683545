"""A scenario's fabric on its site: which design, and which kind of rack holds which switch."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from optimizer.cluster.fleet import Fleet
from optimizer.cluster.infiniband import FatTree
from optimizer.cluster.rack_design import RackDesign, design_rack, positions_in_scope
from optimizer.cluster.roce import Clos
from optimizer.cluster.settings import Fabric, Unbuildable, read, scenario_of, switch_model
from optimizer.cluster.topology import LEAF, SPINE, Host, Switch, Topology
from optimizer.site.amounts import ceil_div, exact
from optimizer.site.fit import most_servers
from optimizer.site.hardware import Record
from optimizer.site.problem import Fill, Hookup, Problem

# The names of the support rules. The last stands anywhere on the site, the others with the servers that they serve.
LEAF_RACK, POD_RACK, CORE_RACK = "fabric-leaves", "fabric-pod", "fabric-core"
NETWORK_RACKS = (LEAF_RACK, POD_RACK, CORE_RACK)

# A server with more GPUs than this is cabled as several.
MOST_RAILS = 8

# A rule's name, and the pod or hall that its racks stand in (None for the whole site).
Home = tuple[str, str | None]


@dataclass(frozen=True)
class Network:
    settings: Fabric
    design: FatTree | Clos
    scope: str  # pod or hall
    rack_designs: Mapping[str, RackDesign]
    rack_leaves: Mapping[str, int]  # by build; empty unless leaves stand in the GPU racks
    one_area: bool
    two_tiers: bool

    def area_of(self, hookup: Hookup) -> str | None:
        return hookup.pod if self.scope == "pod" else hookup.hall

    def home_of(self, switch: Switch, only_area: str) -> Home:
        """Where a switch belongs that is in no GPU rack."""
        if isinstance(self.design, Clos):
            return {LEAF: LEAF_RACK, SPINE: POD_RACK}.get(switch.tier, CORE_RACK), switch.area
        if self.one_area:
            return POD_RACK, only_area
        with_servers = switch.tier == LEAF or (switch.tier == SPINE and not self.two_tiers)
        return (POD_RACK, switch.area) if with_servers else (CORE_RACK, None)

    def switches_due(self, rule: str, gpus: int, largest_area: int) -> int:
        """The switches in a rule's racks for so many GPUs in its scope. Uneven pods or racks can need more."""
        design = self.design
        if isinstance(design, FatTree):
            sizes = design.tier_sizes(design.leaves(gpus))
            if self.one_area:
                return sum(sizes)
            tiers_in_pod = 1 if self.two_tiers else 2
            return sizes[0] * tiers_in_pod if rule == POD_RACK else sum(sizes[tiers_in_pod:])
        if rule != CORE_RACK:
            return design.leaves_for(gpus) if rule == LEAF_RACK else design.spines_for(gpus)
        if gpus <= min(largest_area, design.one_zone_gpus):
            return 0
        return design.cores_for(Fraction(gpus * design.links_per_gpu) / design.oversubscription)

    def topology(self, fleet: Fleet) -> Topology:
        positions, servers = fleet.problem.positions, fleet.servers
        hosts = [Host(self.area_of(positions[each.place].hookup) or "", each.rack, each.gpus) for each in servers]
        if isinstance(self.design, FatTree):
            return self.design.design(hosts)
        in_racks = {server.rack: self.rack_leaves[server.fill.build] for server in servers if self.rack_leaves}
        return self.design.design(hosts, in_racks)


def read_network(document: Record, problem: Problem) -> Network | None:
    """`rack_leaves` and `two_tiers` are no fields of the site file: `with_support` works them out."""
    record = scenario_of(document).get("fabric")
    if record is None:
        return None
    settings, rack_leaves = read(Fabric, record), record.get("rack_leaves", {})
    design = read_design(document, problem)
    # A server's InfiniBand cable is too short to leave its hall, whether or not the site names pods.
    scope = "pod" if document.get("pods") or isinstance(design, Clos) else "hall"
    positions = positions_in_scope(problem)
    one_area = len({position.hookup.within(scope) for position in positions} - {None}) <= 1
    if isinstance(design, Clos):
        design = replace(design, rack_shapes=_rack_shapes(design, problem, rack_leaves))
        models = {} if rack_leaves else {LEAF_RACK: design.leaf}
        models |= {POD_RACK: design.spine, CORE_RACK: design.core}
    else:
        models = dict.fromkeys([POD_RACK] if one_area else [POD_RACK, CORE_RACK], design.model)
    rack_designs = {
        rule: design_rack(
            positions, settings, model.name, height_u=model.height_u, watts=model.peak_watts, kg=model.weight_kg
        )
        for rule, model in models.items()
    }
    return Network(settings, design, scope, rack_designs, rack_leaves, one_area, record.get("two_tiers", False))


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


def _rack_shapes(design: Clos, problem: Problem, rack_leaves: Mapping[str, int]) -> tuple[tuple[int, int], ...]:
    if not rack_leaves:
        return ((design.leaf_downlinks // design.links_per_gpu, 1),)
    shapes = {
        (servers * fill.gpus, rack_leaves[fill.build])
        for fill, most in fullest_racks(problem).items()
        for servers in range(fill.min_servers, most + 1)
    }
    return tuple(sorted(shapes))
