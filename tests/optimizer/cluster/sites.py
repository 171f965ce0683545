"""Small sites with a cluster, and plans for them that need no solver."""

from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.geometry import position_centres
from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from optimizer.cluster.fleet import Fleet
from optimizer.cluster.planned import PlannedCluster
from optimizer.cluster.settings import SwitchModel, read
from optimizer.cluster.support import with_support
from optimizer.site.reading import read_plan, read_problem

TETON = {"name": "teton", "server_profile": "grand-teton-h100", "rack_type": "orv3", "max_servers": 2}
NVL72 = {"name": "nvl72", "server_profile": "gb200-nvl72", "rack_type": "gb200-nvl72-rack", "min_servers": 18}
JOB = {"name": "Small model", "parameters_billions": 7, "tokens_billions": 500, "data": 16}


def catalogue_switch(name):
    return read(SwitchModel, CATALOGUE["switch_models"][name])


def site(*, pods=1, rows=2, positions=20, pods_per_hall=2, pod_gpus=None, hall_kw=None, builds=(TETON,), **scenario):
    """Each pod has `rows` rows of its own."""
    halls = [f"H{pod // pods_per_hall + 1}" for pod in range(pods)]
    return {
        "site": "Test site",
        "halls": [{"name": name, "power_kw": hall_kw} for name in dict.fromkeys(halls)],
        "pods": [{"name": f"P{pod + 1}", "max_gpus": pod_gpus} for pod in range(pods)],
        "cooling_zones": [{"name": "air", "capacity_kw": 900_000}, {"name": "water", "capacity_kw": 900_000}],
        "positions": [
            {"hall": hall, "row": f"{pod + 1}-{row + 1}", "first": 1, "last": positions, "pod": f"P{pod + 1}"}
            | {"air_zone": "air", "liquid_zone": "water"}
            for pod, hall in enumerate(halls)
            for row in range(rows)
        ],
        "scenario": {"builds": list(builds), **scenario},
    }


def planning_document(raw):
    return with_support(resolve(validate(raw)))


def filled(raw, contents, two_tiers=False):
    """The cluster of a plan that fills each pod from its start with `contents`: servers, or a support rule's name."""
    document, racks = planning_document(raw), []
    build = document["scenario"]["builds"][0]["name"]
    for pod, wanted in zip(document["pods"], contents, strict=True):
        places = [
            {"hall": run["hall"], "row": run["row"], "number": number}
            for run in document["positions"]
            if run["pod"] == pod["name"]
            for number in range(run["first"], run["last"] + 1)
        ]
        for place, each in zip(places[: len(wanted)], wanted, strict=True):
            racks.append(place | ({"support": each} if isinstance(each, str) else {"build": build, "servers": each}))
    fleet = Fleet(document, read_problem(document), read_plan({"racks": racks}))
    return PlannedCluster.of(fleet, position_centres(document)).with_tiers(two_tiers)


def everything(**changes):
    """Two halls of 256 GPUs, with a job that runs at once, one that waits and one that cannot run."""
    jobs = [JOB | {"data": 40}, JOB | {"name": "=Second <b>", "data": 40}, JOB | {"name": "Huge", "data": 999}]
    scenario = {"fabric": {"kind": "roce"}, "storage": {}, "jobs": jobs} | changes
    return site(pods=2, pods_per_hall=1, positions=12, pod_gpus=256, builds=[TETON | {"min_servers": 2}], **scenario)
