# fmt: off
"""The one vocabulary of Hallplan: every table and field of a site file.

Validation, spreadsheets, the REST API, forms and the field reference all derive from it. Tables are listed so that
each refers only to itself and to those before it.
"""

from inventory.sitefile import cluster_schema, overrides
from inventory.sitefile.fields import EXTRA_PREFIX, Document, Field, Key, Kind, Record, Table

__all__ = [
    "ALL_TABLES", "EXTRA_PREFIX", "FORMAT", "NEWEST_FORMAT", "SCENARIO", "SCENARIO_SECTIONS", "SCENARIO_TABLES", "SITE",
    "TABLES", "Document", "Field", "Key", "Kind", "Record", "Table", "format_of", "records_of",
]

FORMAT = 1  # of a file that uses no later field
NEWEST_FORMAT = 2

NAME = Field("name", Kind.NAME, "Name", "Unique within its table.", required=True)
EXTERNAL_ID = Field("external_id", Kind.NAME, "External ID",
                    "Its id in another system. Imports look it up before the name, so records can be renamed.")
DESCRIPTION = Field("description", Kind.TEXT, "Description", "Free text.")
SOURCES = Field("sources", Kind.LIST, "Sources",
                "Where figures come from, each as `field=value (note)`. A note is dropped once its figure changes.")
ASSUMED = Field("assumed", Kind.LIST, "Assumed",
                "Figures that are guesses, each as `field=value (why)`. An entry is dropped once its figure changes.")
HALL = Field("hall", Kind.NAME, "Hall", "The hall that it is in.", required=True, reference="halls")
ROW = Field("row", Kind.NAME, "Row", "The row, as `positions` names it.", required=True)
NUMBER = Field("number", Kind.COUNT, "Position", "The position's number in its row.", required=True)
LIQUID_SHARE = Field("liquid_share", Kind.SHARE, "Liquid share", "The share of its heat that goes to liquid.",
                     default=0)
STATUS = Field("status", Kind.CHOICE, "Status", "Both count as load.", default="active", choices=("active", "planned"))
ROLE = Field("role", Kind.NAME, "Role", "What it is for, such as network or storage.")
RACK_AIRFLOW = Field("airflow_cfm", Kind.NUMBER, "Airflow",
                     "Air that the rack draws at sea level. If absent, 157 CFM for each kW of heat to air.", "CFM")
COOLANT = Field("coolant_lpm", Kind.NUMBER, "Coolant flow",
                "The whole rack's. If absent, 1.5 L/min for each kW of heat to liquid.", "L/min", since=2)

SITE = Table("site", "site", "The top level of a site file.", (
    Field("format", Kind.COUNT, "Format", "The version of the file format.", default=FORMAT, positive=True),
    Field("site", Kind.NAME, "Site", "The site's name.", required=True),
    DESCRIPTION,
    Field("synthetic", Kind.BOOL, "Synthetic", "Marks made-up data, such as a demo.", default=False),
    Field("altitude_m", Kind.NUMBER, "Altitude", "Height above sea level. Thin air needs more airflow.", "m",
          default=0),
    Field("default_device_watts", Kind.NUMBER, "Default device draw",
          "Planned for each device whose draw is unknown. Without it, such a device stops planning.", "W"),
    Field("default_device_kg", Kind.NUMBER, "Default device weight",
          "Planned for each device whose weight is unknown.", "kg"),
    Field("caveats", Kind.LIST, "Caveats", "Warnings from its import, which every result repeats."),
    EXTERNAL_ID,
), key=("site",))

HALLS = Table("halls", "hall", "Rooms with their whole-hall budgets and floor dimensions.", (
    NAME,
    Field("power_kw", Kind.NUMBER, "Power budget", "IT power for the whole hall.", "kW"),
    Field("cooling_kw", Kind.NUMBER, "Cooling budget", "Heat to air for the whole hall.", "kW"),
    Field("x_m", Kind.NUMBER, "X", "The hall's north-west corner, east of the site's origin.", "m"),
    Field("y_m", Kind.NUMBER, "Y", "The hall's north-west corner, south of the site's origin.", "m"),
    Field("rack_width_m", Kind.NUMBER, "Position width", "The width of one position.", "m", default=0.6,
          positive=True),
    Field("rack_depth_m", Kind.NUMBER, "Position depth", "The depth of one position.", "m", default=1.2,
          positive=True),
    Field("cold_aisle_m", Kind.NUMBER, "Cold aisle", "The gap between rack fronts.", "m", default=1.8),
    Field("hot_aisle_m", Kind.NUMBER, "Hot aisle", "The gap between rack backs.", "m", default=1.2),
    Field("row_pitch_m", Kind.NUMBER, "Row pitch",
          "From one row's centre to the next. If given, it replaces both aisle widths.", "m", positive=True),
    DESCRIPTION,
    ASSUMED,
    EXTERNAL_ID,
))

ROWS = Table("rows", "row", "Give a row a record only to set its weight limit or its place.", (
    HALL,
    Field("name", Kind.NAME, "Name", "Unique within its hall.", required=True),
    Field("max_kg", Kind.NUMBER, "Weight limit", "For all the row's racks together.", "kg"),
    Field("x_m", Kind.NUMBER, "X", "The row's north-west corner, east of the hall's corner.", "m"),
    Field("y_m", Kind.NUMBER, "Y", "The row's north-west corner, south of the hall's corner.", "m"),
    Field("facing", Kind.CHOICE, "Facing",
          "Where rack fronts look. Rows that face east or west run north to south. If absent, rows alternate.",
          choices=("north", "south", "east", "west")),
    DESCRIPTION,
    EXTERNAL_ID,
), key=("hall", "name"))

POWER_NODES = Table("power_nodes", "power node", "The power tree: substation, UPS, PDU, busway, circuit.", (
    NAME,
    Field("capacity_kw", Kind.NUMBER, "Capacity",
          "Usable, after derating. If a circuit is given too, the lower of the two counts.", "kW",
          required=True, unless="amps"),
    Field("parent", Kind.NAME, "Parent", "The node that supplies it.", reference="power_nodes"),
    Field("failover_kw", Kind.NUMBER, "Failover capacity",
          "Its rating while another node is down, for hours. At least the capacity, which is its default.",
          "kW"),
    Field("common", Kind.BOOL, "Common", "An accepted common point, whose failure is not planned for.", default=False),
    Field("volts", Kind.NUMBER, "Voltage", "The circuit's voltage.", "V", positive=True),
    Field("amps", Kind.NUMBER, "Current",
          "The breaker's rating. Needs `volts`, `phases`, `power_factor` and `derating`.", "A", positive=True),
    Field("phases", Kind.COUNT, "Phases", "1 (also for DC) or 3. Phases are taken to be balanced.", positive=True),
    Field("power_factor", Kind.SHARE, "Power factor", "kW for each kVA, such as 0.95.", positive=True),
    Field("derating", Kind.SHARE, "Derating",
          "The usable share of the breaker: 0.8 on most North American circuits, 1 on IEC circuits.", positive=True),
    Field("volts_basis", Kind.CHOICE, "Voltage basis",
          "How three-phase `volts` are measured. Required for voltages that are usually line to neutral.",
          default="line-to-line", choices=("line-to-line", "line-to-neutral")),
    DESCRIPTION,
    ASSUMED,
    EXTERNAL_ID,
))

COOLING_ZONES = Table("cooling_zones", "cooling zone", "The cooling tree: plant, air-handler zone, CDU loop.", (
    NAME,
    Field("capacity_kw", Kind.NUMBER, "Capacity",
          "Heat that it removes, not counting spare units. If units are given too, the lower of the two counts.", "kW",
          required=True, unless="units"),
    Field("parent", Kind.NAME, "Parent", "The zone that takes its heat.", reference="cooling_zones"),
    Field("capacity_cfm", Kind.NUMBER, "Airflow capacity", "The air that it supplies with the spare units off.", "CFM"),
    Field("capacity_lpm", Kind.NUMBER, "Flow capacity", "The coolant that it supplies with the spare units off.",
          "L/min", since=2),
    Field("supply_c", Kind.NUMBER, "Supply temperature", "Of its coolant. If absent, the nearest ancestor's.", "°C",
          since=2),
    Field("units", Kind.COUNT, "Units", "Installed cooling units, spares included. Needs `unit_kw`.", positive=True),
    Field("unit_kw", Kind.NUMBER, "Unit capacity", "The capacity of one unit.", "kW"),
    Field("spare_units", Kind.COUNT, "Spare units", "How many of the units are spares: 1 for N+1.", default=0),
    DESCRIPTION,
    ASSUMED,
    EXTERNAL_ID,
))

PODS = Table("pods", "pod", "Network domains. With none, the whole site is one.", (
    NAME,
    Field("max_gpus", Kind.COUNT, "GPU limit", "Existing GPUs count toward it."),
    DESCRIPTION,
    EXTERNAL_ID,
))

POSITIONS = Table("positions", "run of positions", "Runs of rack positions that share their feeds, zones and limits.", (
    HALL,
    Field("row", Kind.NAME, "Row", "The row's name.", required=True),
    Field("first", Kind.COUNT, "First", "The number of the first position.", required=True),
    Field("last", Kind.COUNT, "Last", "The number of the last position. If absent, the same as `first`."),
    Field("feeds", Kind.LIST, "Feeds", "Distinct power nodes, which share a rack's draw equally.",
          reference="power_nodes"),
    Field("air_zone", Kind.NAME, "Air zone", "Takes the heat to air.", reference="cooling_zones"),
    Field("liquid_zone", Kind.NAME, "Liquid zone", "Takes the heat to liquid.", reference="cooling_zones"),
    Field("pod", Kind.NAME, "Pod", "The network domain.", reference="pods"),
    Field("max_kw", Kind.NUMBER, "Power limit", "For each position.", "kW"),
    Field("max_kg", Kind.NUMBER, "Weight limit", "For each position, cabinet included.", "kg"),
    Field("blocked", Kind.BOOL, "Blocked", "No rack may stand here.", default=False),
    Field("x_m", Kind.NUMBER, "X", "The first position's north-west corner, east of the hall's corner.", "m"),
    Field("y_m", Kind.NUMBER, "Y", "The first position's north-west corner, south of the hall's corner.", "m"),
    Field("width_m", Kind.NUMBER, "Width", "The width of each position, if not the hall's.", "m", positive=True),
    Field("depth_m", Kind.NUMBER, "Depth", "The depth of each position, if not the hall's.", "m", positive=True),
    Field("cabinet", Kind.NAME, "Cabinet", "The name of an empty cabinet that stands here, which a plan may fill."),
    Field("cabinet_u", Kind.HALVES, "Cabinet height", "The usable height of that cabinet.", "U", positive=True,
          since=2),
    Field("cabinet_max_kg", Kind.NUMBER, "Cabinet load rating", "The weight of servers that it may hold.", "kg",
          since=2),
    Field("assumed", Kind.LIST, "Assumed",
          "Guesses, each as `field=value (why)`, and `floor (why)` if the positions are not known to exist."),
), key=("hall", "row", "first"))

OBSTACLES = Table("obstacles", "obstacle", "Columns and the like. An empty position that one touches is blocked.", (
    NAME,
    HALL,
    Field("x_m", Kind.NUMBER, "X", "Its north-west corner, east of the hall's corner.", "m", required=True),
    Field("y_m", Kind.NUMBER, "Y", "Its north-west corner, south of the hall's corner.", "m", required=True),
    Field("width_m", Kind.NUMBER, "Width", "From west to east.", "m", required=True, positive=True),
    Field("depth_m", Kind.NUMBER, "Depth", "From north to south.", "m", required=True, positive=True),
    DESCRIPTION,
    EXTERNAL_ID,
))

SERVER_PROFILES = Table("server_profiles", "server profile", "The GPU servers that may be placed.", (
    NAME,
    Field("gpus", Kind.COUNT, "GPUs", "GPUs in one server.", required=True, positive=True),
    Field("gpu_watts", Kind.NUMBER, "GPU power", "Each GPU's TDP.", "W", required=True),
    Field("other_watts", Kind.NUMBER, "Other power", "The peak of all else in the server.", "W", required=True),
    Field("height_u", Kind.HALVES, "Height", "In the units of the rack types that it goes into.", "U", required=True,
          positive=True),
    Field("weight_kg", Kind.NUMBER, "Weight", "One server.", "kg", required=True),
    LIQUID_SHARE,
    Field("feeds_needed", Kind.COUNT, "Feeds needed", "Feeds that must stay live for full speed.", default=1,
          positive=True),
    Field("typical_watts", Kind.NUMBER, "Typical draw", "The whole server, uncapped.", "W", positive=True),
    Field("airflow_cfm", Kind.NUMBER, "Airflow", "Air that one server draws at sea level.", "CFM"),
    Field("gpu_tflops", Kind.NUMBER, "GPU throughput", "Dense BF16, for each GPU.", "TFLOPS", positive=True),
    Field("hbm_gb", Kind.NUMBER, "GPU memory", "For each GPU.", "GB", positive=True),
    Field("min_gpu_watts", Kind.NUMBER, "Lowest cap", "The lowest power cap of one GPU.", "W"),
    Field("cap_curve", Kind.CURVE, "Cap curve", "Pairs of GPU watts and relative throughput, which rises with watts."),
    Field("nvlink_gpus", Kind.COUNT, "NVLink domain", "GPUs of one rack that NVLink joins. If absent, one server's.",
          positive=True),
    Field("coolant_curve", Kind.CURVE, "Coolant curve",
          "Pairs of supply °C and L/min for one server. It may not stand on warmer coolant than the last.", since=2),
    DESCRIPTION,
    SOURCES,
    EXTERNAL_ID,
))

RACK_TYPES = Table("rack_types", "rack type", "Cabinets, with the switches and power shelves that each needs.", (
    NAME,
    Field("height_u", Kind.HALVES, "Height", "Usable height, overhead included.", "U", required=True, positive=True),
    Field("weight_kg", Kind.NUMBER, "Weight", "The cabinet with its overhead equipment.", "kg"),
    Field("max_kw", Kind.NUMBER, "Power limit", "For the whole rack.", "kW"),
    Field("overhead_watts", Kind.NUMBER, "Overhead power", "Its switch and power shelves. The heat goes to air.", "W",
          default=0),
    Field("overhead_u", Kind.HALVES, "Overhead height", "Units that servers may not use.", "U", default=0),
    Field("overhead_leaves", Kind.COUNT, "Switches in overhead",
          "RoCE rack switches that its overhead and weight already cover.", default=0),
    Field("max_payload_kg", Kind.NUMBER, "Payload rating", "The weight of servers or devices that it may hold.", "kg"),
    Field("width_m", Kind.NUMBER, "Width", "Outer width.", "m", positive=True),
    Field("depth_m", Kind.NUMBER, "Depth", "Outer depth.", "m", positive=True),
    DESCRIPTION,
    SOURCES,
    EXTERNAL_ID,
))

SWITCH_MODELS = Table("switch_models", "switch model", "The switches from which a fabric may be built.", (
    NAME,
    *cluster_schema.SWITCH_MODEL_FIGURES,
    DESCRIPTION,
    SOURCES,
    EXTERNAL_ID,
))

RACKS = Table("racks", "rack", "What stands on the floor today. Figures come from its devices unless stated.", (
    NAME,
    HALL,
    ROW,
    NUMBER,
    Field("power_kw", Kind.NUMBER, "Power", "The peak to plan for.", "kW", required=True, unless="devices"),
    Field("weight_kg", Kind.NUMBER, "Weight", "Cabinet and contents.", "kg"),
    LIQUID_SHARE,
    Field("gpus", Kind.COUNT, "GPUs", "GPUs in the rack.", default=0),
    Field("movable", Kind.BOOL, "Movable", "A plan may move it.", default=False),
    Field("feeds", Kind.LIST, "Feeds", "Its own power nodes, in place of its position's.", reference="power_nodes"),
    RACK_AIRFLOW,
    COOLANT,
    STATUS,
    ROLE,
    Field("rack_type", Kind.NAME, "Rack type", "Gives its height, cabinet weight and payload rating.",
          reference="rack_types"),
    Field("height_u", Kind.HALVES, "Height", "If not its type's.", "U", positive=True),
    Field("cabinet_kg", Kind.NUMBER, "Cabinet weight", "The empty cabinet, if not its type's weight.", "kg"),
    Field("starting_unit", Kind.COUNT, "Starting unit", "The lowest unit number.", default=1),
    Field("descending_units", Kind.BOOL, "Descending units", "Units are numbered from the top down.", default=False),
    Field("feeds_needed", Kind.COUNT, "Feeds needed", "Feeds that must stay live for full speed, if not its devices'.",
          positive=True),
    Field("build", Kind.NAME, "Build", "The build as which it was planned."),
    Field("server_profile", Kind.NAME, "Server profile", "The servers with which it was planned."),
    Field("servers", Kind.COUNT, "Servers", "How many of them."),
    Field("gpu_cap_watts", Kind.NUMBER, "GPU power cap", "The cap at which they were planned.", "W", positive=True),
    DESCRIPTION,
    ASSUMED,
    EXTERNAL_ID,
))

RESERVED_UNITS = Table("reserved_units", "unit reservation", "Units of an existing rack that are spoken for.", (
    NAME,
    Field("rack", Kind.NAME, "Rack", "The rack.", required=True, reference="racks"),
    Field("position_u", Kind.HALVES, "Position", "The lowest-numbered unit.", "U", required=True),
    Field("height_u", Kind.HALVES, "Height", "How many units.", "U", default=1, positive=True),
    Field("purpose", Kind.TEXT, "Purpose", "What they are held for."),
    EXTERNAL_ID,
))

DEVICE_TYPES = Table("device_types", "device type", "Models of the devices in existing racks.", (
    NAME,
    Field("height_u", Kind.HALVES, "Height", "0 for a blade or a side-mounted PDU.", "U", required=True),
    Field("power_watts", Kind.NUMBER, "Draw", "The whole device's peak, not its supplies' rating.", "W"),
    Field("weight_kg", Kind.NUMBER, "Weight", "One device.", "kg"),
    Field("gpus", Kind.COUNT, "GPUs", "GPUs in one device.", default=0),
    LIQUID_SHARE,
    Field("feeds_needed", Kind.COUNT, "Feeds needed", "Feeds that must stay live for full speed.", default=1,
          positive=True),
    Field("full_depth", Kind.BOOL, "Full depth", "It takes both faces of the rack.", default=True),
    Field("half_width", Kind.BOOL, "Half width", "Two fit side by side in the same units.", default=False),
    Field("includes_children", Kind.BOOL, "Includes children",
          "Its draw, weight and GPUs already cover the devices inside it.", default=False),
    Field("manufacturer", Kind.NAME, "Manufacturer", "Who makes it."),
    Field("model", Kind.NAME, "Model", "The maker's name for it."),
    DESCRIPTION,
    ASSUMED,
    EXTERNAL_ID,
))

DEVICES = Table("devices", "device", "What is inside existing racks. Figures come from its type unless stated.", (
    NAME,
    Field("rack", Kind.NAME, "Rack", "A child is in its parent's rack.", required=True, unless="parent",
          reference="racks"),
    Field("device_type", Kind.NAME, "Device type", "Its model.", reference="device_types"),
    Field("position_u", Kind.HALVES, "Position", "The lowest-numbered unit that it takes. A child has none.", "U"),
    Field("face", Kind.CHOICE, "Face", "The side on which it is mounted.", default="front", choices=("front", "rear")),
    Field("parent", Kind.NAME, "Parent", "The chassis that holds it.", reference="devices"),
    Field("height_u", Kind.HALVES, "Height", "If not its type's.", "U"),
    Field("half_width", Kind.BOOL, "Half width", "Two fit side by side, even if its type does not say so.",
          default=False),
    Field("power_watts", Kind.NUMBER, "Draw", "Its peak, if not its type's. Unknown is never taken as zero.", "W"),
    Field("weight_kg", Kind.NUMBER, "Weight", "If not its type's.", "kg"),
    Field("gpus", Kind.COUNT, "GPUs", "If not its type's."),
    Field("uses_reserved", Kind.BOOL, "Uses reserved units", "It may stand in reserved units.", default=False),
    STATUS,
    ROLE,
    DESCRIPTION,
    ASSUMED,
    EXTERNAL_ID,
))

RESERVATIONS = Table("reservations", "reservation", "Positions, power or weight that plans must leave alone.", (
    NAME,
    Field("purpose", Kind.TEXT, "Purpose", "What it is held for."),
    Field("hall", Kind.NAME, "Hall", "With no amounts and no `first`, it holds the whole hall or row.",
          reference="halls"),
    Field("row", Kind.NAME, "Row", "Needs `hall`."),
    Field("first", Kind.COUNT, "First", "The first position that it holds. Needs `row`."),
    Field("last", Kind.COUNT, "Last", "The last position that it holds. If absent, the same as `first`."),
    Field("power_node", Kind.NAME, "Power node", "Carries `power_kw`.", reference="power_nodes"),
    Field("cooling_zone", Kind.NAME, "Cooling zone", "Takes the heat of `power_kw`.", reference="cooling_zones"),
    Field("power_kw", Kind.NUMBER, "Power",
          "With no node or zone, it is spread evenly over the positions, row or hall.", "kW"),
    Field("weight_kg", Kind.NUMBER, "Weight", "Spread evenly over the positions, row or hall. Needs `hall`.", "kg"),
    EXTERNAL_ID,
))

SCENARIO = Table("scenario", "scenario", "The question to plan.", (
    Field("name", Kind.NAME, "Name", "Unique within the site.", default="Scenario"),
    Field("redundancy", Kind.BOOL, "Redundancy", "No single power failure may darken a new or moved rack.",
          default=True),
    Field("power_margin", Kind.SHARE, "Power margin", "The share held back of every power budget and node.", default=0),
    Field("cooling_margin", Kind.SHARE, "Cooling margin", "The share held back of every cooling budget and zone.",
          default=0),
    Field("uniform_pods", Kind.BOOL, "Uniform pods", "Each pod gains one server profile only.", default=False),
    Field("block_gpus", Kind.COUNT, "Block size", "Each pod grows in steps of this many GPUs.", default=1,
          positive=True),
    Field("max_moves", Kind.COUNT, "Moves allowed", "The most existing racks that a plan may relocate.", default=0),
    Field("replace_cabinets", Kind.BOOL, "Replace cabinets",
          "An empty cabinet that is too low or too weak may be replaced. The plan lists each one.", default=False,
          since=2),
    Field("objective", Kind.CHOICE, "Objective",
          "Most GPUs, most training throughput, most GPU racks, or `target_gpus` in the least space.",
          default="gpus", choices=("gpus", "throughput", "racks", "target")),
    Field("target_gpus", Kind.COUNT, "Target GPUs", "Required by, and only for, the objective `target`.",
          positive=True),
    Field("draw", Kind.CHOICE, "Draw", "Plan new servers at their peak or at their `typical_watts`.", default="peak",
          choices=("peak", "typical")),
    Field("choose_caps", Kind.BOOL, "Choose power caps",
          "The optimizer picks a cap for each uncapped build with a cap curve. Needs the objective `throughput`.",
          default=False),
    Field("only_halls", Kind.LIST, "Only these halls", "Plan these halls alone.", reference="halls"),
    Field("only_pods", Kind.LIST, "Only these pods", "Plan these pods alone.", reference="pods"),
    Field("stop_gap", Kind.SHARE, "Stop at gap", "Stop once the plan is proven within this share of the best."),
    Field("seed", Kind.COUNT, "Seed", "Seeds the search."),
))

BUILDS = Table("builds", "build", "A server profile in a rack type. Plans choose how many servers go in.", (
    NAME,
    Field("server_profile", Kind.NAME, "Server profile", "The site's own, or the catalogue's.", required=True,
          reference="server_profiles"),
    Field("rack_type", Kind.NAME, "Rack type", "The site's own, or the catalogue's.", required=True,
          reference="rack_types"),
    Field("min_servers", Kind.COUNT, "Fewest servers", "In one rack.", default=1),
    Field("max_servers", Kind.COUNT, "Most servers", "In one rack. If absent, as many as fit.", positive=True),
    Field("gpu_cap_watts", Kind.NUMBER, "GPU power cap", "For each GPU; at most its TDP.", "W", positive=True),
    Field("supply", Kind.COUNT, "Supply", "The most servers of this build on the whole site."),
    Field("at_least", Kind.COUNT, "At least", "The fewest servers of this build on the whole site.", default=0),
    EXTERNAL_ID,
))

SUPPORT = Table("support", "support rule", "Network, storage or management racks that new GPUs need.", (
    NAME,
    Field("power_kw", Kind.NUMBER, "Power", "One support rack.", "kW", required=True),
    Field("per_gpus", Kind.COUNT, "Per GPUs", "One rack for each started number of new GPUs.", required=True,
          positive=True),
    Field("scope", Kind.CHOICE, "Scope", "Where GPUs are counted and the racks must stand.", required=True,
          choices=("pod", "hall", "site")),
    Field("weight_kg", Kind.NUMBER, "Weight", "One support rack.", "kg"),
    LIQUID_SHARE,
    RACK_AIRFLOW,
    COOLANT,
    EXTERNAL_ID,
))

PROFILE_SUPPLY = Table("profile_supply", "profile supply", "Servers on hand, shared by all builds of a profile.", (
    Field("server_profile", Kind.NAME, "Server profile", "The profile.", required=True, reference="server_profiles"),
    Field("servers", Kind.COUNT, "Servers", "The most servers on the whole site.", required=True),
), key=("server_profile",))

PINS = Table("pins", "pin", "New racks that every plan must hold.", (
    HALL,
    ROW,
    NUMBER,
    Field("build", Kind.NAME, "Build", "For a GPU rack. Needs `servers`.", required=True, unless="support",
          reference="builds"),
    Field("servers", Kind.COUNT, "Servers", "Servers in the GPU rack.", positive=True),
    Field("support", Kind.NAME, "Support", "For a support rack.", reference="support"),
), key=("hall", "row", "number"))

ORDERS = Table("orders", "order", "Racks that go all or nothing into one row, pod or hall.", (
    NAME,
    Field("build", Kind.NAME, "Build", "What the racks are.", required=True, reference="builds"),
    Field("racks", Kind.COUNT, "Racks", "How many racks.", required=True, positive=True),
    Field("servers", Kind.COUNT, "Servers", "In each rack.", required=True, positive=True),
    Field("scope", Kind.CHOICE, "Scope", "What the racks must share.", required=True, choices=("row", "pod", "hall")),
    Field("priority", Kind.COUNT, "Priority", "Lower goes first.", default=1),
    EXTERNAL_ID,
))

OVERRIDES = Table("overrides", "override", "What-if budgets and ratings, planned with in place of the inventory's.", (
    NAME,
    Field("limit", Kind.CHOICE, "Limit", "The figure to replace.", required=True, choices=tuple(overrides.LIMITS)),
    Field("value", Kind.NUMBER, "Value", "In the limit's unit, before the scenario's margins.", required=True),
    Field("hall", Kind.NAME, "Hall", "For a limit of a hall, a row or positions.", reference="halls"),
    Field("row", Kind.NAME, "Row", "For a row's limit, or for the positions of one row alone."),
    Field("power_node", Kind.NAME, "Power node", "For a node's limit.", reference="power_nodes"),
    Field("cooling_zone", Kind.NAME, "Cooling zone", "For a zone's limit.", reference="cooling_zones"),
    Field("pod", Kind.NAME, "Pod", "For a pod's limit.", reference="pods"),
    Field("replaces", Kind.NUMBER, "Replaces", "Only the positions with this limit, after the overrides before it."),
))

TABLES: dict[str, Table] = {table.name: table for table in (
    HALLS, ROWS, POWER_NODES, COOLING_ZONES, PODS, POSITIONS, OBSTACLES, SERVER_PROFILES, RACK_TYPES, RACKS,
    RESERVED_UNITS, DEVICE_TYPES, DEVICES, RESERVATIONS, SWITCH_MODELS,
)}
SCENARIO_TABLES: dict[str, Table] = {table.name: table for table in (
    BUILDS, SUPPORT, PROFILE_SUPPLY, PINS, ORDERS, OVERRIDES, *cluster_schema.LISTS,
)}
SCENARIO_SECTIONS: dict[str, Table] = {table.name: table for table in cluster_schema.SECTIONS}
ALL_TABLES = TABLES | SCENARIO_TABLES


def records_of(document: Document, table: str) -> list[Record]:
    """A table's records, whether it sits at the top level or in the scenario."""
    holder = document.get("scenario", {}) if table in SCENARIO_TABLES else document
    return holder.get(table, [])


def format_of(document: Document) -> int:
    """The oldest format that has every field in use."""
    holders = [(SITE, [document]), (SCENARIO, [document.get("scenario", {})])]
    holders += [(table, records_of(document, name)) for name, table in ALL_TABLES.items()]
    return max(
        (field.since for table, records in holders for field in table.fields
         if field.since > FORMAT and any(field.name in record for record in records)),
        default=FORMAT,
    )
