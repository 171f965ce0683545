"""Adds the cluster to a plan document: its `fabric`, `storage`, `failures` and `jobs`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from typing import Any

from optimizer.cluster.blast import blast_radius
from optimizer.cluster.cabling import Cabling
from optimizer.cluster.fabric_report import describe_fabric
from optimizer.cluster.failures import describe_failures, with_idle_servers
from optimizer.cluster.fleet import Fleet
from optimizer.cluster.names import device_names
from optimizer.cluster.network import NETWORK_RACKS
from optimizer.cluster.placement import Placement
from optimizer.cluster.planned import PlannedCluster
from optimizer.cluster.rack_design import RackDesign
from optimizer.cluster.settings import scenario_of
from optimizer.cluster.slurm import hostlist
from optimizer.cluster.storage import STORAGE_RACK, StoragePlan, describe_storage
from optimizer.cluster.support import own_rules
from optimizer.cluster.training import compute_days, memory_gb
from optimizer.site.planned import planned_site
from optimizer.site.problem import Place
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
        keys["fabric"] = describe_fabric(cluster.cabling) | {"racks": list(_network_racks(cluster.cabling))}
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
    racks = Counter(rack.support for rack in cluster.fleet.plan.racks)
    for rule in own_rules(cluster.document) if planned else ():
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
        yield "The fabric joins the new GPUs only. Server-side optics are taken to be part of a server's draw."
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


def _network_racks(cabling: Cabling) -> Iterator[dict[str, Any]]:
    held = {rack.place: rack.switches for rack in cabling.racks}
    for rack in cabling.housing.fleet.plan.racks:
        if rack.support in NETWORK_RACKS:
            design, switches = cabling.housing.network.rack_designs[rack.support], held.get(rack.place, [])
            kw = round(sum(cabling.switch_watts[index] for index in switches) / 1000, 3)
            yield _rack_record(rack.place, rack.support, design, [cabling.switch_names[n] for n in switches], kw)


def _storage(fleet: Fleet, storage: StoragePlan) -> dict[str, Any]:
    design, described = storage.rack_design, describe_storage(storage, fleet.gpus)
    places = [rack.place for rack in fleet.plan.racks if rack.support == STORAGE_RACK]
    homes = [place for place in places for _ in range(design.holds)][: described["units"]]
    names = device_names(fleet.rack_names, ((place, "storage") for place in homes))
    units = {place: list(islice(names, design.holds)) for place in places}
    racks = [_rack_record(at, STORAGE_RACK, design, held, design.power_kw(len(held))) for at, held in units.items()]
    worked_out = {"rack_kw": design.power_kw(design.holds), "model_billions": storage.model_billions}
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
