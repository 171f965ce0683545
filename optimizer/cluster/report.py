"""Adds the cluster to a plan document: its `fabric`, `storage`, `failures` and `jobs`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from optimizer.cluster.blast import blast_radius
from optimizer.cluster.cabling import Cabling
from optimizer.cluster.fabric_report import describe_fabric
from optimizer.cluster.failures import describe_failures, with_idle_servers
from optimizer.cluster.names import device_names
from optimizer.cluster.network import NETWORK_RACKS
from optimizer.cluster.outcome import Outcome
from optimizer.cluster.placement import Placement
from optimizer.cluster.settings import scenario_of
from optimizer.cluster.slurm import hostlist
from optimizer.cluster.storage import STORAGE_RACK, StoragePlan, describe_storage
from optimizer.cluster.support import own_rules
from optimizer.cluster.training import compute_days, memory_gb
from optimizer.site.words import counted


def cluster_faults(outcome: Outcome) -> list[str]:
    """Why the plan has no room for the fabric that it needs. An empty list passes it."""
    if outcome.housing is None:
        return []
    if outcome.cabling is None:
        return list(outcome.housing.shortfall_sentences())
    return list(outcome.housing.overfull(outcome.cabling.racks))


def describe_cluster(outcome: Outcome) -> dict[str, Any]:
    """A plan with no GPUs has no cluster."""
    cluster, reliability, keys = outcome.cluster, outcome.reliability, dict[str, Any]()
    if not cluster.gpus:
        return keys
    if outcome.cabling:
        keys["fabric"] = describe_fabric(outcome.cabling) | {"racks": _network_racks(outcome.cabling)}
    if outcome.storage:
        keys["storage"] = _storage(outcome, outcome.storage)
    failures = describe_failures(reliability, reliability.settings.job_gpus or cluster.gpus)
    if (idle_gpus := cluster.gpus - failures["job_gpus"]) >= 0:
        failures = with_idle_servers(
            reliability, failures, idle_gpus // max(pool[0].gpus for pool in cluster.pools.values())
        )
    keys["failures"] = failures | {
        "sentence": _failures_sentence(failures),
        "default_modes": not scenario_of(outcome.document).get("failure_modes"),
        "settings": asdict(reliability.settings) | {name: failures[name] for name in ("save_seconds", "job_gpus")},
        "blast_radius": blast_radius(cluster, outcome.cabling),
    }
    if outcome.placements:
        keys["jobs"] = [_job(outcome, placement) for placement in outcome.placements]
    return keys | {"named_by_rack": cluster.rack_names is not None}


def doubled_notes(outcome: Outcome) -> Iterator[str]:
    """Nothing says what a support rule is for, so any may stand in for racks that the cluster now has itself."""
    planned = [
        *["fabric"] * (outcome.housing is not None),
        *["storage"] * (outcome.storage is not None and outcome.storage.settings.location == "site"),
    ]
    racks = Counter(rack.support for rack in outcome.cluster.plan.racks)
    for rule in own_rules(outcome.document) if planned else ():
        if count := racks[rule["name"]]:
            yield (
                f"The support rule '{rule['name']}' takes {counted(count, 'rack')} and "
                f"{count * rule['power_kw']:,.0f} kW from the GPUs, beside the racks of the {' and '.join(planned)}. "
                "If it stands in for those, they are planned twice: remove it from the scenario."
            )


def cluster_notes(keys: dict[str, Any]) -> Iterator[str]:
    """What a reader of the plan's notes must not miss."""
    for run in keys.get("fabric", {}).get("runs", ()):
        if run["over_limit"]:
            cables = f"{run['over_limit']:,} of the {run['cables']:,} {run['from']}-to-{run['to']} cables"
            yield f"{cables} exceed the limit of {run['limit_m']:g} m; the longest is {run['longest_m']:,g} m."
    yield from (job["sentence"] for job in keys.get("jobs", ()) if not job["placed"])


def cluster_assumptions(outcome: Outcome) -> Iterator[str]:
    """The rules that the plan and its bound were held to. Each section's `settings` has the figures."""
    cabinets = dict(outcome.housing.network.cabinets) if outcome.housing else {}
    if outcome.storage and outcome.storage.settings.location == "site":
        cabinets[STORAGE_RACK] = outcome.storage.cabinet
    for name, cabinet in cabinets.items():
        full = f"{cabinet.holds} × {cabinet.device}, {cabinet.power_kw(cabinet.holds):g} kW"
        yield f"Each {name} rack is planned full, whatever it holds at first: {full}."
    if outcome.housing:
        yield "The fabric joins the new GPUs only. Server-side optics are taken to be part of a server's draw."
        if not outcome.housing.topology.is_even():
            yield (
                "Some leaves or zones have more links to one switch above them than to another. "
                "The bisection figures then need adaptive or weighted routing."
            )
        network = outcome.housing.network
        for build, leaves in network.rack_leaves.items():
            yield f"The overhead of each {build} rack covers {leaves} × {network.settings.roce_leaf_switch}."
        for frame in outcome.document["rack_types"]:
            if leaves := frame.get("without_leaves"):
                yield (
                    f"Each {frame['name']} is planned without the {leaves} × {network.settings.roce_leaf_switch} that "
                    f"its overhead covers, since the leaves stand in network racks. That leaves "
                    f"{frame['overhead_watts']:,.0f} W and {frame['overhead_u']:g} U of overhead."
                )


def _network_racks(cabling: Cabling) -> list[dict[str, Any]]:
    housing, names = cabling.housing, cabling.switch_names
    held = {rack.place: rack.switches for rack in cabling.racks}
    racks = []
    for rack in housing.cluster.plan.racks:
        if rack.support in NETWORK_RACKS:
            cabinet, switches = housing.network.cabinets[rack.support], held.get(rack.place, [])
            contents = {"devices": [names[index] for index in switches], "model": cabinet.device}
            figures = {
                "device_u": cabinet.device_u,
                "height_u": cabinet.height_u,
                "power_kw": round(sum(cabling.switch_watts[index] for index in switches) / 1000, 3),
                "weight_kg": cabinet.weight_kg(len(switches)),
            }
            racks.append(rack.place._asdict() | {"support": rack.support} | contents | figures)
    return racks


def _storage(outcome: Outcome, storage: StoragePlan) -> dict[str, Any]:
    cabinet, described = storage.cabinet, describe_storage(storage, outcome.cluster.gpus)
    places = [rack.place for rack in outcome.cluster.plan.racks if rack.support == STORAGE_RACK]
    homes = [place for place in places for _ in range(cabinet.holds)][: described["units"]]
    names = list(device_names(outcome.cluster.rack_names, ((place, "storage") for place in homes)))
    racks = [
        place._asdict()
        | {"support": STORAGE_RACK, "devices": held, "model": cabinet.device}
        | {"device_u": cabinet.device_u, "height_u": cabinet.height_u}
        | {"power_kw": cabinet.power_kw(len(held)), "weight_kg": cabinet.weight_kg(len(held))}
        for index, place in enumerate(places)
        for held in [names[index * cabinet.holds : (index + 1) * cabinet.holds]]
    ]
    worked_out = {"rack_kw": cabinet.power_kw(cabinet.holds), "model_billions": storage.model_billions}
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


def _job(outcome: Outcome, placement: Placement) -> dict[str, Any]:
    job, servers = placement.job, placement.servers
    entry = {"name": job.name, "gpus": job.gpus, "placed": bool(servers), "memory_gb": round(memory_gb(job), 2)}
    entry["settings"] = asdict(job)
    if not servers:
        return entry | {"sentence": f"Job {job.name} cannot run: {placement.refusal}."}
    tflops, gpus = outcome.gpu_tflops(placement), sum(server.gpus for server in servers)
    idle, wanted = (
        len(outcome.cluster.pools[placement.profile]) - len(servers),
        outcome.spares_wanted(placement.profile),
    )
    goodput, waiting = outcome.recovery_of(job).goodput(gpus), outcome.reliability.share_waiting(gpus, idle)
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
        "hbm_gb": outcome.cluster.profiles[placement.profile].get("hbm_gb"),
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
