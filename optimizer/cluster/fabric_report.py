"""The plan file's `fabric`: counts, power, bandwidth, cable runs, distances and the bill of materials."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from optimizer.cluster.cabling import COPPER, MEDIA, Cabling
from optimizer.cluster.infiniband import FatTree
from optimizer.cluster.network import NETWORK_RACKS
from optimizer.cluster.settings import FABRIC_NAMES
from optimizer.cluster.standing import STANDING
from optimizer.cluster.topology import LEAF, SPINE, TIER_NAMES
from optimizer.cluster.trays import round_trip_us
from optimizer.site.words import counted


def describe_fabric(cabling: Cabling) -> dict[str, Any]:
    topology, network, settings = cabling.topology, cabling.housing.network, cabling.settings
    counts, power_kw = topology.counts(), round(sum(cabling.switch_watts) / 1000, 3)
    models = dict.fromkeys(switch.model for switch in topology.switches)
    return {
        "kind": settings.kind,
        "sentence": _sentence(cabling, power_kw),
        "switches": counts,
        "tiers": int(topology.tiers.max()) + 1,
        "two_tiers": network.two_tiers,
        "zones": len({switch.zone for switch in topology.switches} - {None}),
        "even_links": topology.is_even(),
        "link_gbps": topology.link_gbps,
        "cables": cabling.links.size,
        "optics": 2 * int((cabling.media != COPPER).sum()),
        "cables_over_limit": int(cabling.over_limit.sum()),
        "power_kw": power_kw,
        "rack_count": len(cabling.racks),
        "bisection": _bisection(cabling),
        "runs": list(_cable_runs(cabling)),
        "halls": _hall_distances(cabling),
        "materials": _materials(cabling, STANDING + 1, len(cabling.housing.fleet.stages)),
        "settings": asdict(settings) | _worked_out(cabling),
        "switch_models": [asdict(model) for model in models],
    } | _growth(cabling)


def _growth(cabling: Cabling) -> dict[str, Any]:
    """What stands already, and what each period adds."""
    fleet, found = cabling.housing.fleet, dict[str, Any]()

    def added(stage: int) -> dict[str, Any]:
        switches = (cabling.topology.switches[index] for index in np.flatnonzero(cabling.switch_stages == stage))
        return {
            "gpus": sum(server.gpus for server in fleet.servers if server.stage == stage),
            "racks": sum(rack.stage == stage for rack in cabling.racks),
            "switches": dict.fromkeys(cabling.topology.counts(), 0) | Counter(each.tier_name for each in switches),
            "cables": int((cabling.stages == stage).sum()),
            "optics": 2 * int(((cabling.stages == stage) & (cabling.media != COPPER)).sum()),
        }

    if fleet.standing_gpus:
        found["standing"] = added(STANDING)
    if fleet.problem.has_periods:
        found["periods"] = [
            {"period": name, **added(stage), "materials": _materials(cabling, stage, stage)}
            for name, stage in fleet.stages.items()
        ]
    return found


def _sentence(cabling: Cabling, power_kw: float) -> str:
    fleet, standing = cabling.housing.fleet, int((cabling.switch_stages == STANDING).sum())
    sentence = (
        f"The {FABRIC_NAMES[cabling.settings.kind]} fabric takes {len(cabling.topology.switches):,} switches, "
        f"{cabling.links.size:,} cables and {power_kw:,.0f} kW, with {counted(len(cabling.racks), 'network rack')}."
    )
    if fleet.standing_gpus:
        sentence += (
            f" It joins the new GPUs with {fleet.standing_gpus:,} of earlier approved plans, "
            f"and counts {standing or 'none'} of its switches as in place."
        )
    return sentence


def _worked_out(cabling: Cabling) -> dict[str, Any]:
    """The values used for the settings that have no fixed default."""
    network = cabling.housing.network
    figures: dict[str, Any] = {"rack_kw": max(each.power_kw(each.holds) for each in network.rack_designs.values())}
    if isinstance(network.design, FatTree):
        return figures | {"rails": network.design.rails}
    location = "gpu_rack" if network.rack_leaves else "network_rack"
    return figures | {"zone_leaves": network.design.zone_leaves, "leaf_location": location}


def _bisection(cabling: Cabling) -> dict[str, Any]:
    """What each GPU gets when half of them send to the other half, from the links that the design has."""
    topology, servers = cabling.topology, cabling.servers
    down, up = topology.links_at(topology.server_links.upper), topology.links_at(topology.switch_links.lower)
    zones = np.array([-1 if switch.zone is None else switch.zone for switch in topology.switches])
    leaves, spines = (topology.tiers == LEAF) & (down > 0), topology.tiers == SPINE
    full = float(cabling.settings.nic_gbps)
    in_zone = between_zones = full * min(1.0, float((up[leaves] / down[leaves]).min()))
    if zones.max() > 0:
        shares = np.bincount(zones[spines], up[spines]) / np.maximum(
            1, np.bincount(zones[leaves], down[leaves], zones.max() + 1)
        )
        between_zones = min(in_zone, full * float(shares.min()))
    zones_of, gpus_of = defaultdict(set), Counter[str]()
    for server, leaf in topology.first_leaves():
        zones_of[servers[server].pod].add(leaf.zone)
        gpus_of[servers[server].pod] += servers[server].gpus
    within = between_zones if any(len(each) > 1 for each in zones_of.values()) else in_zone
    between = between_zones if len(gpus_of) > 1 else None
    return {
        "within_pod_gbps_per_gpu": round(within, 2),
        "within_pod_tbps": round(within * max(gpus_of.values()) / 2000, 2),
        "between_pods_gbps_per_gpu": between and round(between, 2),
        "between_pods_tbps": between and round(between * gpus_of.total() / 2000, 2),
        "oversubscription": round(full / between_zones, 2),
    }


def _cable_runs(cabling: Cabling) -> Iterator[dict[str, Any]]:
    ends = ("server", *TIER_NAMES, *[TIER_NAMES[-1]] * int(cabling.tiers.max()))
    for tier in range(int(cabling.tiers.max()) + 1):
        chosen = cabling.tiers == tier
        lengths, media = cabling.lengths[chosen], np.bincount(cabling.media[chosen], minlength=len(MEDIA))
        yield {
            "from": ends[tier],
            "to": ends[tier + 1],
            "cables": len(lengths),
            "media": dict(zip(MEDIA, media.tolist(), strict=True)),
            "mean_m": round(float(lengths.mean()), 1),
            "longest_m": float(lengths.max()),
            "limit_m": cabling.settings.single_mode_m if tier else cabling.settings.server_cable_m,
            "over_limit": int(cabling.over_limit[chosen].sum()),
        }


def _hall_distances(cabling: Cabling) -> list[dict[str, Any]]:
    """From each hall to the one farthest from it, between their middle GPU racks."""
    places = defaultdict(list)
    for server in cabling.servers:
        places[server.place.hall].append(server.place)
    halls = list(places)
    spots = cabling.trays.spots(each[len(each) // 2] for each in places.values())
    metres = cabling.trays.lengths(np.repeat(spots, len(spots)), np.tile(spots, len(spots))).reshape(len(spots), -1)
    return [
        {
            "hall": hall,
            "farthest_hall": halls[int(row.argmax())],
            "distance_m": float(row.max()),
            "round_trip_us": round(round_trip_us(float(row.max())), 2),
        }
        for hall, row in zip(halls, metres, strict=True)
        if len(halls) > 1
    ]


def _materials(cabling: Cabling, first: int, last: int) -> list[dict[str, Any]]:
    """What comes in these stages."""
    topology, settings, speed = cabling.topology, cabling.settings, f"{cabling.topology.link_gbps}G"
    coming = zip(topology.switches, cabling.switch_stages.tolist(), strict=True)
    switches = Counter((switch.model.name, switch.tier_name) for switch, stage in coming if first <= stage <= last)
    items = [("Switch", f"{model} as {tier}", count) for (model, tier), count in switches.items()]
    items.append(
        (
            "Rack",
            f"{settings.rack_u:g}U network rack",
            sum(first <= r.stage <= last and r.rule in NETWORK_RACKS for r in cabling.racks),
        )
    )
    reaches = settings.copper_m, settings.multimode_m, np.inf
    for medium, name in enumerate(MEDIA):
        chosen = (cabling.media == medium) & (first <= cabling.stages) & (cabling.stages <= last)
        if medium != COPPER:
            at_servers = int((chosen & (cabling.tiers == 0)).sum())
            items.append(("Optic", f"{speed} {name}, for a server port", at_servers))
            items.append(("Optic", f"{speed} {name}, for a switch port", 2 * int(chosen.sum()) - at_servers))
        step = (1, 5, 25)[medium]
        stock = np.minimum(np.ceil(cabling.lengths[chosen] / step) * step, reaches[medium])
        for metres, count in zip(*np.unique(stock, return_counts=True), strict=True):
            items.append(("Cable", f"{speed} {name}, {metres:g} m", int(count)))
    items.sort(key=lambda item: ("Switch", "Rack", "Optic", "Cable").index(item[0]))
    return [{"kind": kind, "item": item, "quantity": quantity} for kind, item, quantity in items if quantity]
