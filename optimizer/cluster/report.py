"""Adds the cluster to a plan document: its `fabric`, `storage`, `failures` and `jobs`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from typing import Any

from optimizer.cluster.blast import blast_radius
from optimizer.cluster.bundles import names_a_network_rack
from optimizer.cluster.cabling import Cabling
from optimizer.cluster.fabric_report import describe_fabric
from optimizer.cluster.failures import describe_failures, with_idle_servers
from optimizer.cluster.fleet import Fleet
from optimizer.cluster.housing import Housing
from optimizer.cluster.names import device_names
from optimizer.cluster.placement import Placement
from optimizer.cluster.planned import PlannedCluster
from optimizer.cluster.rack_design import RackDesign
from optimizer.cluster.settings import scenario_of
from optimizer.cluster.slurm import hostlist
from optimizer.cluster.standing import STANDING
from optimizer.cluster.storage import STORAGE_RACK, StoragePlan, describe_storage
from optimizer.cluster.support import stand_ins
from optimizer.cluster.training import compute_days, memory_gb
from optimizer.site import words
from optimizer.site.planned import planned_site
from optimizer.site.problem import NewRack, Place
from optimizer.site.words import counted


def cluster_faults(cluster: PlannedCluster) -> list[str]:
    """Why the plan has no room for the fabric that it needs. An empty list passes it."""
    if cluster.housing is None:
        return []
    if cluster.cabling is None:
        return list(cluster.housing.shortfall_sentences())
    return list(cluster.housing.overfull(cluster.cabling.racks))


def describe_cluster(cluster: PlannedCluster) -> dict[str, Any]:
    """A plan with no GPUs has no cluster."""
    fleet, reliability, keys = cluster.fleet, cluster.reliability, dict[str, Any]()
    if not fleet.gpus:
        return keys
    if cluster.cabling:
        keys["fabric"] = describe_fabric(cluster.cabling) | _network_racks(cluster.cabling)
    if cluster.storage:
        keys["storage"] = _storage(fleet, cluster.storage)
    failures = describe_failures(reliability, reliability.settings.job_gpus or fleet.gpus)
    if (idle_gpus := fleet.gpus - failures["job_gpus"]) >= 0:
        failures = with_idle_servers(
            reliability, failures, idle_gpus // max(pool[0].gpus for pool in fleet.pools.values())
        )
    keys["failures"] = failures | {
        "sentence": _failures_sentence(failures),
        "default_modes": not scenario_of(cluster.document).get("failure_modes"),
        "settings": asdict(reliability.settings) | {name: failures[name] for name in ("save_seconds", "job_gpus")},
        "blast_radius": blast_radius(planned_site(fleet.problem, fleet.plan), cluster.cabling),
    }
    if cluster.placements:
        keys["jobs"] = [_job(cluster, placement) for placement in cluster.placements]
    return keys | {"named_by_rack": fleet.rack_names is not None}


def doubled_notes(cluster: PlannedCluster) -> Iterator[str]:
    """Warns of each of the scenario's own support rules, as it may have been meant for the fabric or storage."""
    planned = [
        *["fabric"] * (cluster.housing is not None),
        *["storage"] * (cluster.storage is not None and cluster.storage.is_on_site),
    ]
    own = cluster.network.own_racks if cluster.network else {}
    racks = Counter(rack.support for rack in cluster.fleet.plan.racks if not (rack.lineup and rack.support in own))
    for rule in stand_ins(cluster.document) if planned else ():
        if count := racks[rule["name"]]:
            yield (
                f"The support rule '{rule['name']}' takes {counted(count, 'rack')} and "
                f"{count * rule['power_kw']:,.0f} kW from the GPUs, beside the racks of the {' and '.join(planned)}. "
                "If it stands in for those, they are planned twice: remove it from the scenario."
            )


def cluster_notes(keys: dict[str, Any]) -> Iterator[str]:
    """Cables that are too long, and jobs that cannot run."""
    for run in keys.get("fabric", {}).get("runs", ()):
        if run["over_limit"]:
            cables = f"{run['over_limit']:,} of the {run['cables']:,} {run['from']}-to-{run['to']} cables"
            yield f"{cables} exceed the limit of {run['limit_m']:g} m; the longest is {run['longest_m']:,g} m."
    yield from (job["sentence"] for job in keys.get("jobs", ()) if not job["placed"])


def cluster_assumptions(cluster: PlannedCluster) -> Iterator[str]:
    """The rules that the plan and its bound were held to. Each section's `settings` has the figures."""
    rack_designs = dict(cluster.housing.network.rack_designs) if cluster.housing else {}
    if cluster.storage and cluster.storage.is_on_site:
        rack_designs[STORAGE_RACK] = cluster.storage.rack_design
    for name, design in rack_designs.items():
        full = f"{design.holds} × {design.device}, {design.power_kw(design.holds):g} kW"
        yield f"Each {name} rack is planned full, whatever it holds at first: {full}."
    if cluster.housing:
        yield from _reach_of_fabric(cluster.housing)
        if not cluster.housing.topology.is_even():
            yield (
                "Some leaves or zones have more links to one switch above them than to another. "
                "The bisection figures then need adaptive or weighted routing."
            )
        network = cluster.housing.network
        for build, leaves in network.rack_leaves.items():
            yield f"The overhead of each {build} rack covers {leaves} × {network.settings.roce_leaf_switch}."
        for frame in cluster.document["rack_types"]:
            if leaves := frame.get("without_leaves"):
                yield (
                    f"Each {frame['name']} is planned without the {leaves} × {network.settings.roce_leaf_switch} that "
                    f"its overhead covers, since the leaves stand in network racks. That leaves "
                    f"{frame['overhead_watts']:,.0f} W and {frame['overhead_u']:g} U of overhead."
                )


def lineup_notes(cluster: PlannedCluster) -> Iterator[str]:
    """Which of the lineups' support racks were taken to be network racks, since their names decide it."""
    network, scenario = cluster.network, cluster.fleet.problem.scenario
    used = dict.fromkeys(rack.support for rack in cluster.fleet.plan.racks if rack.lineup and rack.support)
    if network is None:
        return
    for name in used:
        if design := network.own_racks.get(name):
            yield f"Each '{name}' rack of a lineup holds up to {design.holds} × {design.device} of the fabric."
        elif names_a_network_rack(name):
            yield (
                f"A lineup's '{name}' rack, with {words.number(scenario.support[name].load.peak)} kW, has too little "
                "power or weight for one of the fabric's switches, so those get racks of their own."
            )
        elif not network.own_racks:
            yield (
                f"The lineups' '{name}' racks hold none of the fabric's switches. "
                "If they are meant to, put 'network' in that support rule's name."
            )


def _reach_of_fabric(housing: Housing) -> Iterator[str]:
    optics = "Server-side optics are taken to be part of a server's draw."
    if housing.fleet.standing_gpus:
        yield f"The fabric joins the new GPUs and those of earlier approved plans, but no other existing GPUs. {optics}"
        yield (
            "The inventory holds no cables. So the switches and cables that count as in place are those that the "
            "earlier GPUs need in a fabric of this kind, and their uplinks may have to be moved to the listed ports."
        )
    else:
        yield f"The fabric joins the new GPUs only. {optics}"
    if housing.fleet.problem.earlier:
        yield "The fabric is laid out for its last period. Spines and cores come early, so that no cable ever moves."
    if housing.network.pod_halls:
        yield "Pods are small, so their network racks may stand anywhere in their hall."


def _rack_record(place: Place, rule: str, design: RackDesign, devices: list[str], power_kw: float) -> dict[str, Any]:
    return place._asdict() | {
        "support": rule,
        "devices": devices,
        "model": design.device,
        "device_u": design.device_u,
        "height_u": design.height_u,
        "power_kw": power_kw,
        "weight_kg": design.weight_kg(len(devices)),
    }


def _carried(rack: NewRack) -> dict[str, Any]:
    return {key: value for key, value in (("period", rack.period), ("lineup", rack.lineup)) if value is not None}


def _network_racks(cabling: Cabling) -> dict[str, list[dict[str, Any]]]:
    """The plan's `racks`, and the `standing_racks` of earlier plans if it uses any."""
    housing, held = cabling.housing, {rack.place: rack.switches for rack in cabling.racks}
    new, found = {rack.place: rack for rack in housing.fleet.plan.racks}, {"racks": list[dict[str, Any]]()}
    racks = (rack for each in housing.racks_by_home.values() for rack in each)
    for rack in sorted(racks, key=lambda rack: housing.fleet.problem.floor_order[rack.place]):
        switches = held.get(rack.place, [])
        kw = round(sum(cabling.switch_watts[index] for index in switches) / 1000, 3)
        record = _rack_record(rack.place, rack.rule, rack.design, [cabling.switch_names[n] for n in switches], kw)
        if rack.stage == STANDING:
            found.setdefault("standing_racks", []).append(record)
        else:
            found["racks"].append(record | _carried(new[rack.place]))
    return found


def _storage(fleet: Fleet, storage: StoragePlan) -> dict[str, Any]:
    design, described = storage.rack_design, describe_storage(storage, fleet.gpus)
    new = sorted((rack for rack in fleet.plan.racks if rack.support == STORAGE_RACK), key=fleet.stage_of)
    to_add = storage.units_to_add(fleet.gpus - fleet.standing_gpus)
    homes = [rack.place for rack in new for _ in range(design.holds)][:to_add]
    names, racks = device_names(fleet.rack_names, ((place, "storage") for place in homes)), []
    for rack in new:
        held = list(islice(names, design.holds))
        racks.append(_rack_record(rack.place, STORAGE_RACK, design, held, design.power_kw(len(held))) | _carried(rack))
    worked_out = {"rack_kw": design.power_kw(design.holds), "model_billions": storage.model_billions}
    if standing := described["units"] - to_add:
        described["sentence"] += f" The racks of earlier approved plans hold {standing:,} of them."
        described["standing_units"] = standing
    return described | {"racks": racks, "settings": asdict(storage.settings) | worked_out}


def _failures_sentence(failures: dict[str, Any]) -> str:
    job, hours = f"A job of {counted(failures['job_gpus'], 'GPU')}", failures["hours_between_interruptions"]
    if hours is None:
        return f"{job} is never interrupted at these rates."
    every = f"{hours / 24:,.1f} days" if hours > 72 else f"{hours:.1f} h" if hours >= 1 else f"{hours * 60:.2g} min"
    sentence = (
        f"{job} is interrupted every {every}, trains for {failures['goodput']:.1%} of its time "
        f"and needs {counted(failures['spare_servers'], 'hot spare')}"
    )
    if (idle := failures.get("idle_servers")) is None or idle >= failures["spare_servers"]:
        return f"{sentence}."
    return (
        f"{sentence} for that. This plan leaves it {idle or 'none'}, so it would wait for repairs "
        f"and train for {failures['goodput'] * (1 - failures['repair_wait']):.1%}."
    )


def _job(cluster: PlannedCluster, placement: Placement) -> dict[str, Any]:
    job, servers = placement.job, placement.servers
    entry = {"name": job.name, "gpus": job.gpus, "placed": bool(servers), "memory_gb": round(memory_gb(job), 2)}
    entry["settings"] = asdict(job)
    if not servers:
        return entry | {"sentence": f"Job {job.name} cannot run: {placement.refusal}."}
    tflops, gpus = cluster.gpu_tflops(placement), sum(server.gpus for server in servers)
    idle = len(cluster.fleet.pools[placement.profile]) - len(servers)
    wanted = cluster.spares_wanted(placement.profile)
    goodput, waiting = cluster.recovery_of(job).goodput(gpus), cluster.reliability.share_waiting(gpus, idle)
    pure_days = compute_days(job, tflops) if tflops else None
    pace = goodput * (1 - waiting)
    days = pure_days / pace if pure_days and pace > 1e-9 else None
    pods, halls = list(dict.fromkeys(s.pod for s in servers)), list(dict.fromkeys(s.place.hall for s in servers))
    where = f"{counted(len(servers), 'server')} in {counted(len(pods), 'pod')} and {counted(len(halls), 'hall')}"
    time = f"trains in {days:,.1f} days" if days else "makes no progress" if tflops else "has no known speed"
    when = " once earlier jobs have made room" if placement.waits else ""
    caveats = []
    if idle < wanted:
        with_spares = f" With them it would take {days * (1 - waiting):,.1f} days." if days else ""
        caveats.append(
            f"Job {job.name} leaves {idle or 'none'} of the {counted(wanted, 'hot spare')} that the cluster needs, "
            f"so it waits for repairs {waiting:.1%} of the time.{with_spares}"
        )
    if takes_spares := placement.leaves_free is not None and placement.leaves_free < min(idle, wanted):
        caveats.append(
            f"Job {job.name} fits beside the earlier jobs only by taking their hot spares. "
            "Its days assume that it waits for room instead, as it does in the replay."
        )
    return entry | {
        "sentence": " ".join([f"Job {job.name} takes {where}{when}, and {time}.", *caveats]),
        "caveats": caveats,
        "takes_spares": takes_spares,
        "repair_wait": waiting,
        "waits": placement.waits,
        "server_profile": placement.profile,
        "hbm_gb": cluster.fleet.profiles[placement.profile].get("hbm_gb"),
        "servers": len(servers),
        "nodes": hostlist(server.name for server in servers),
        "pods": [pod for pod in pods if pod],
        "halls": halls,
        "gpu_tflops": tflops,
        "goodput": goodput,
        "compute_days": pure_days,
        "days": days,
        "racks": [place._asdict() | {"servers": count} for place, count in Counter(s.place for s in servers).items()],
    }
