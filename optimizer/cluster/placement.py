"""Gives each job its servers: one profile, the fewest pods, then the fewest halls."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from optimizer.cluster.fleet import Fleet, Server
from optimizer.cluster.settings import Job
from optimizer.cluster.training import memory_gb
from optimizer.site.amounts import ceil_div

# The servers that hold whole tensor-parallel groups: one, or several of an NVLink domain.
Cell = tuple[Server, ...]


@dataclass(frozen=True)
class Placement:
    job: Job
    hosts: tuple[tuple[Server, int], ...] = ()  # in rank order, each with its ranks
    waits: bool = False  # it is placed as if the cluster were empty, since earlier jobs leave too little
    refusal: str | None = None
    leaves_free: int | None = None  # servers of its profile, beside it and the earlier jobs

    @property
    def servers(self) -> list[Server]:
        return [server for server, _ in self.hosts]

    @property
    def profile(self) -> str:
        return self.hosts[0][0].fill.profile


def place_jobs(fleet: Fleet, jobs: Iterable[Job]) -> list[Placement]:
    pools = fleet.pools
    fastest_first = sorted(pools, key=lambda name: -fleet.profiles[name].get("gpu_tflops", 0))
    free, placements = dict(pools), []
    for job in jobs:
        refusals = {name: _refusal(fleet, job, pools[name]) for name in fastest_first}
        able = [name for name, refusal in refusals.items() if refusal is None]
        if not able:
            placements.append(Placement(job, refusal="; ".join(filter(None, refusals.values()))))
        elif hosts := next(filter(None, (_choose(fleet, job, free[name]) for name in able)), None):
            taken, profile = {server.name for server, _ in hosts}, hosts[0][0].fill.profile
            free[profile] = [server for server in free[profile] if server.name not in taken]
            placements.append(Placement(job, hosts, leaves_free=len(free[profile])))
        else:
            placements.append(Placement(job, _choose(fleet, job, pools[able[0]]), waits=True))
    return placements


def _refusal(fleet: Fleet, job: Job, pool: Sequence[Server]) -> str | None:
    name = pool[0].fill.profile
    profile, needed_gb = fleet.profiles[name], memory_gb(job)
    if needed_gb > profile.get("hbm_gb", needed_gb):
        return f"it needs {needed_gb:,.1f} GB on each GPU, and {name} has {profile['hbm_gb']:g}"
    domain = max(profile["gpus"], profile.get("nvlink_gpus", 0))
    if job.tensor > domain:
        return f"its tensor-parallel groups of {job.tensor} exceed the {domain} GPUs that NVLink joins in {name}"
    usable = len(_cells(fleet, job, pool)) * _ranks_in_cell(job, pool[0].gpus)
    return f"it needs {job.gpus:,} GPUs, and can use {usable:,} of {name}" if usable < job.gpus else None


def _ranks_in_cell(job: Job, server_gpus: int) -> int:
    return max(job.tensor, server_gpus // job.tensor * job.tensor)


def _cells(fleet: Fleet, job: Job, servers: Sequence[Server]) -> list[Cell]:
    size, domains = ceil_div(job.tensor, servers[0].gpus), defaultdict(list)
    for server in servers:
        domains[fleet.nvlink_domain(server)].append(server)
    return [tuple(each[end - size : end]) for each in domains.values() for end in range(size, len(each) + 1, size)]


def _choose(fleet: Fleet, job: Job, servers: Sequence[Server]) -> tuple[tuple[Server, int], ...]:
    """The job's hosts among these servers. Empty if they are too few."""
    if not servers:
        return ()
    cells, ranks = _cells(fleet, job, servers), _ranks_in_cell(job, servers[0].gpus)
    needed = ceil_div(job.gpus, ranks)
    if len(cells) < needed:
        return ()
    hosts, left = [], job.gpus
    for cell in _closest(cells, needed):
        in_cell = min(left, ranks)
        left -= in_cell
        hosts += [(server, min(server.gpus, in_cell - index * server.gpus)) for index, server in enumerate(cell)]
    return tuple(hosts)


def _closest(cells: list[Cell], needed: int) -> list[Cell]:
    """No other choice takes fewer pods. One hall is used if one will do; else halls are added, the best first."""
    halls: dict[str, Counter[str]] = defaultdict(Counter)
    for cell in cells:
        halls[cell[0].place.hall][cell[0].pod] += 1
    fewest = len(_pods_for(sum(halls.values(), Counter()), needed))

    def room(pods: Counter[str]) -> int:
        return sum(count for _, count in pods.most_common(fewest))

    chosen, pods = set(), Counter[str]()
    while room(pods) < needed:
        # Among halls that finish the job, the smallest: the large ones stay whole for later jobs.
        rest = [hall for hall in halls if hall not in chosen]
        hall = max(rest, key=lambda hall: (min(needed, room(pods + halls[hall])), -halls[hall].total()))
        chosen.add(hall)
        pods += halls[hall]
    order = {pod: index for index, pod in enumerate(_pods_for(pods, needed))}
    usable = [cell for cell in cells if cell[0].pod in order and cell[0].place.hall in chosen]
    usable.sort(key=lambda cell: order[cell[0].pod])
    return sorted(usable[:needed], key=lambda cell: (cell[0].rack, cell[0].slot))


def _pods_for(free: Mapping[str, int], needed: int) -> list[str]:
    """The largest pods whole, then the smallest that takes the rest."""
    rest, chosen = sorted(free, key=lambda pod: -free[pod]), []
    while free[rest[0]] < needed:
        needed -= free[rest[0]]
        chosen.append(rest.pop(0))
    return [*chosen, min((pod for pod in rest if free[pod] >= needed), key=free.__getitem__)]
