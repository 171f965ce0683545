"""The cluster's sheets in the layout workbook, each also a CSV file."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from optimizer.cluster.planned import PlannedCluster
from optimizer.cluster.standing import STANDING
from planner.exports import cluster_figures
from planner.exports.table import AMOUNT, COUNT, FINE_AMOUNT, PLACE, PLAIN, SHARE, Row, Table, numbers, text, tidy
from planner.planning.cluster_plans import planned_cluster
from planner.planning.naming import place_of
from planner.planning.planned_site import Layout

# A longer list would make the workbook slow to write and to open.
MOST_CABLES_IN_A_SHEET = 100_000

_clusters: WeakKeyDictionary[Layout, PlannedCluster] = WeakKeyDictionary()


def cluster_of(layout: Layout) -> PlannedCluster:
    if layout not in _clusters:
        _clusters[layout] = planned_cluster(dict(layout.document), dict(layout.plan))
    return _clusters[layout]


def overview(layout: Layout) -> Table:
    plan = layout.plan
    rows: list[Row] = []
    if fabric := plan.get("fabric"):
        rows += [
            ("Fabric", each.label, each.value, each.unit)
            for each in cluster_figures.fabric_figures(fabric, fabric["tiers"])
        ]
    if storage := plan.get("storage"):
        rows += [("Storage", *line) for line in _storage_figures(storage)]
    if failures := plan.get("failures"):
        rows += [("Failures", *line) for line in _failure_figures(failures)]
    return Table([*text("Part", "Figure"), *numbers(PLAIN, "Value"), *text("Unit")], rows)


def _storage_figures(storage: dict) -> Iterator[Row]:
    yield f"Units of {storage['unit']}", storage["units"], None
    yield "Racks" if storage["location"] == "site" else "Racks, outside the halls", storage["rack_count"], None
    yield "Power", storage["power_kw"], "kW"
    for need in storage["needs"]:
        label = cluster_figures.NEEDS[need["need"]]
        decides = " (this decides)" if need["need"] == storage["decided_by"] else ""
        yield f"{label} wanted{decides}", need["wanted"], need["unit"]
        yield f"{label} provided", need["provided"], need["unit"]
    yield "Time to write a checkpoint", _rounded(storage["checkpoint_seconds"]), "s"


def _failure_figures(failures: dict) -> Iterator[Row]:
    yield "Job size", failures["job_gpus"], "GPUs"
    yield "Time between interruptions", _rounded(failures["hours_between_interruptions"]), "h"
    yield "Checkpoint interval", _rounded(failures["checkpoint_minutes"]), "min"
    yield "Best checkpoint interval", _rounded(failures["best_checkpoint_minutes"]), "min"
    yield "Hot spares", failures["spare_servers"], "servers"
    if "idle_servers" in failures:
        yield "Servers that the plan has beyond the job", failures["idle_servers"], "servers"
        yield "Waiting for repairs with only those", _rounded(100 * failures["repair_wait"]), "% of the time"
    for name, label in cluster_figures.TIME_SHARES.items():
        yield label, _rounded(100 * failures["time_shares"][name]), "% of the time"
    for change in failures["improvements"]:
        yield change["change"], _rounded(100 * change["gain"]), "points of goodput gained"


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, 2)


def settings(layout: Layout) -> Table:
    plan = {**layout.plan, "scenario": layout.scenario}
    rows: list[Row] = [
        (section.capitalize(), field.label, value, field.unit, "scenario" if given else "default", field.help)
        for section in cluster_figures.SECTIONS
        if section in plan
        for field, value, given in cluster_figures.settings_of(plan, section)
    ]
    for model in plan.get("fabric", {}).get("switch_models", ()):
        about = (
            "{ports} × {port_gbps}G, {height_u:g}U, {power_watts:g} W and {optic_watts:g} W an optic, {weight_kg:g} kg"
        )
        rows.append(("Fabric", "Switch model", model["name"], None, "site", about.format(**model)))
    return Table([*text("Part", "Setting"), *numbers(PLAIN, "Value"), *text("Unit", "From", "Meaning")], rows)


def materials(layout: Layout) -> Table:
    lines = layout.plan.get("fabric", {}).get("materials", ())
    rows: list[Row] = [(line["kind"], line["item"], line["quantity"]) for line in lines]
    if storage := layout.plan.get("storage"):
        rows.append(("Storage", storage["unit"], storage["units"]))
        rows.append(("Rack", f"{storage['settings']['rack_u']:g}U storage rack", storage["rack_count"]))
    return Table([*text("Category", "Item"), *numbers(COUNT, "Quantity")], rows)


def equipment(layout: Layout) -> Table:
    columns = [*text("Device", "Model", "Rack"), *PLACE, *numbers(PLAIN, "Lowest U", "Highest U")]
    rows: list[Row] = []
    for rack in (*layout.plan.get("fabric", {}).get("racks", ()), *layout.plan.get("storage", {}).get("racks", ())):
        place, height = place_of(rack), rack["device_u"]
        for index, name in enumerate(rack["devices"]):
            rows.append(
                (name, rack["model"], layout.racks[place].name, *place, index * height + 1, (index + 1) * height)
            )
    if "fabric" in layout.plan and (cabling := cluster_of(layout).cabling):
        topology, above = cabling.topology, dict[tuple, float]()
        for switch, name, spot in zip(topology.switches, cabling.switch_names, cabling.switch_places, strict=True):
            if switch.rack is not None and (build := layout.racks[spot].build):
                top = above.setdefault(spot, build.rack_type["height_u"])
                above[spot] = top - switch.model.height_u
                rows.append((name, switch.model.name, layout.racks[spot].name, *spot, above[spot] + 1, top))
    return Table(columns, rows)


def cable_runs(layout: Layout) -> Table:
    columns = [
        *text("From", "To"),
        *numbers(COUNT, "Cables", "Copper", "Multimode", "Single-mode"),
        *numbers(AMOUNT, "Mean (m)", "Longest (m)", "Limit (m)"),
        *numbers(COUNT, "Over the limit"),
    ]
    rest = "mean_m", "longest_m", "limit_m", "over_limit"
    runs = layout.plan.get("fabric", {}).get("runs", ())
    return Table(
        columns, [(r["from"], r["to"], r["cables"], *r["media"].values(), *(r[key] for key in rest)) for r in runs]
    )


def hall_distances(layout: Layout) -> Table:
    columns = [*text("Hall", "Farthest hall"), *numbers(COUNT, "By tray (m)"), *numbers(FINE_AMOUNT, "Round trip (µs)")]
    keys = "hall", "farthest_hall", "distance_m", "round_trip_us"
    return Table(columns, [[hall[key] for key in keys] for hall in layout.plan.get("fabric", {}).get("halls", ())])


CABLE_COLUMNS = [
    *(
        column
        for end in ("From", "To")
        for column in (*text(f"{end} rack", f"{end} device"), *numbers("0", f"{end} port"))
    ),
    *text("Medium"),
    *numbers(PLAIN, "Length (m)"),
    *text("Over its limit", "When"),
]


def cable_rows(layout: Layout) -> Iterator[Row]:
    if "fabric" in layout.plan and (cabling := cluster_of(layout).cabling):
        names = {place: rack.name for place, rack in layout.racks.items()}
        new = (each for each in cabling.servers if each.stage != STANDING)
        devices = {each.name: layout.server_names[each.place][each.slot - 1] for each in new}
        when = {STANDING: "in place"} | {stage: period for period, stage in cabling.housing.fleet.stages.items()}
        for a, a_port, a_place, b, b_port, b_place, medium, metres, over, stage in cabling.cables():
            length = int(metres) if metres.is_integer() else metres
            ends = names[a_place], devices.get(a, a), a_port, names[b_place], b, b_port
            yield *ends, medium, length, "yes" if over else None, when[stage]


def cables(layout: Layout) -> Table:
    return Table(CABLE_COLUMNS, list(cable_rows(layout)))


def cable_sheet(layout: Layout) -> Table:
    if (count := layout.plan.get("fabric", {}).get("cables", 0)) > MOST_CABLES_IN_A_SHEET:
        return Table(CABLE_COLUMNS, [], f"The {count:,} cables are too many for a sheet. They are in cables.csv.")
    return cables(layout)


def hosts(layout: Layout) -> Table:
    columns = [
        *text("Host", "Device name", "Rack"),
        *PLACE,
        *text("Pod", "Server profile", "Job"),
        *numbers("0", "Node rank"),
    ]
    if "failures" not in layout.plan:
        return Table(columns, [])
    running = [each for each in cluster_of(layout).placements if not each.waits]
    ranks = {server.name: (each.job.name, rank) for each in running for rank, server in enumerate(each.servers)}
    rows = [
        (
            server.name,
            layout.server_names[server.place][server.slot - 1],
            layout.racks[server.place].name,
            *server.place,
            server.pod or None,
            server.fill.profile,
            *ranks.get(server.name, (None, None)),
        )
        for server in cluster_of(layout).fleet.servers
        if server.stage != STANDING
    ]
    return Table(columns, rows)


def failure_modes(layout: Layout) -> Table:
    columns = [*text("Mode"), *numbers("0.000", "Rate (in 1,000 days of 8 GPUs)", "A day, for the job")]
    modes = layout.plan.get("failures", {}).get("modes", ())
    rows = [(mode["name"], tidy(mode["rate"]), tidy(mode["per_day"]), mode["repair_hours"]) for mode in modes]
    return Table([*columns, *numbers(AMOUNT, "Repair (h)")], rows)


def goodput(layout: Layout) -> Table:
    rows = [(point["gpus"], tidy(point["goodput"])) for point in layout.plan.get("failures", {}).get("curve", ())]
    return Table([*numbers(COUNT, "Job size (GPUs)"), *numbers(SHARE, "Goodput")], rows)


def blast_radius(layout: Layout) -> Table:
    columns = [
        *text("If this fails", "Kind"),
        *numbers(COUNT, "GPUs lost", "Of them, cut off from the fabric", "GPUs slowed"),
        *numbers(SHARE, "Their uplink bandwidth lost"),
    ]
    rows = [
        (
            each["name"],
            cluster_figures.FAILING_KINDS[each["kind"]],
            *map(each.get, ("gpus", "cut_off", "slowed", "bandwidth_lost")),
        )
        for each in layout.plan.get("failures", {}).get("blast_radius", ())
    ]
    return Table(columns, rows)


def jobs(layout: Layout) -> Table:
    inputs = "mfu", "parameters_billions", "tokens_billions", "tensor", "pipeline", "context", "data", "priority"
    columns = [
        *text("Job", "Result"),
        *numbers(COUNT, "GPUs"),
        *numbers(AMOUNT, "Memory on each GPU (GB)", "Days to train"),
        *numbers(SHARE, "Goodput", "Waiting for repairs", "MFU"),
        *numbers(PLAIN, "Parameters (billions)", "Tokens (billions)", "Tensor", "Pipeline", "Context", "Data"),
        *numbers(PLAIN, "Priority", "Arrival day", "Activations (GB)"),
        *text("Sharding", "Pods"),
    ]
    rows = [
        (
            *map(job.get, ("name", "sentence", "gpus", "memory_gb", "days", "goodput", "repair_wait")),
            *map(job["settings"].get, (*inputs, "arrival_day", "activations_gb", "sharding")),
            " | ".join(job.get("pods", ())) or None,
        )
        for job in layout.plan.get("jobs", ())
    ]
    return Table(columns, rows)


def comparison(layout: Layout) -> Table:
    study = layout.plan.get("fabrics")
    figures = cluster_figures.compared(study) if study else []
    rows = [(one.label, one.value, other.value, one.unit) for one, other in figures]
    if study and "holds_more" in study:
        proven = ("yes" if study["holds_more"] == side["kind"] else "no" for side in study["fabrics"])
        rows.insert(2, ("Proven to hold more", next(proven), next(proven), ""))
    return Table([*text("Figure"), *numbers(PLAIN, "InfiniBand", "RoCE"), *text("Unit")], rows)


def replay(layout: Layout) -> Table:
    columns = [*text("Of", "Figure"), *numbers(AMOUNT, "10th percentile", "Median", "90th percentile")]
    if not (study := layout.plan.get("replay")):
        return Table(columns, [])
    whole = "{runs} runs of {days} days, seed {seed}, {spares} spares".format(**study)
    whole += f" held of {study['spares_wanted']} wanted" if "spares_wanted" in study else " wanted"
    # Each figure's label, and its scale.
    of_cluster = {"utilisation": ("Utilisation (%)", 100), "useful": ("Training that is kept (%)", 100)}
    of_cluster |= {"interruptions": ("Interruptions", 1)}
    of_job = {"wait_days": ("Days waiting", 1), "finish_day": ("Finish day (blank: later)", 1)}
    of_job |= {"done": ("Done (%)", 100), "goodput": ("Goodput (%)", 100)}
    of_job |= {"interruptions": ("Interruptions", 1), "requeues": ("Requeued", 1)}
    spreads = [(whole, *figure, study[key]) for key, figure in of_cluster.items()]
    spreads += [(job["name"], *each, job[key]) for job in study["jobs"] for key, each in of_job.items() if job[key]]
    return Table(columns, [(name, label, *_range(spread, scale)) for name, label, scale, spread in spreads])


def _range(spread: dict, scale: int) -> list[float | None]:
    return [None if spread[key] is None else tidy(scale * spread[key]) for key in ("low", "median", "high")]
