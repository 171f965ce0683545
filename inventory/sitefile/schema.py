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
WIDTH = Field("width_positions", Kind.COUNT, "Positions wide",
              "How many neighbouring positions it takes, sidecars included. Without it, a new rack that is wider than "
              "every position takes as many as its width needs.", default=1, positive=True, since=2)
LINEUP = Field("lineup", Kind.NAME, "Lineup", "A lineup of the scenario, in place of one rack.", since=2)
# The record whose limit a capacity change or an upgrade speaks of.
LIMIT_AND_PLACE = (
    Field("limit", Kind.CHOICE, "Limit", "Which figure.", required=True, choices=overrides.DATED_LIMITS),
    Field("hall", Kind.NAME, "Hall", "For a hall's limit.", reference="halls"),
    Field("power_node", Kind.NAME, "Power node", "For a node's limit.", reference="power_nodes"),
    Field("cooling_zone", Kind.NAME, "Cooling zone", "For a zone's limit.", reference="cooling_zones"),
)


def price_of(what: str) -> Field:
    return Field("price", Kind.NUMBER, "Price", f"Of one {what}, in the site's currency.", money=True, since=2)


# What a plan's costs are worked out with. No plan depends on them, and each default is an estimate.
COST_RATES = (
    Field("tariff_per_kwh", Kind.NUMBER, "Tariff", "The price of one kWh.", money=True, since=2),
    Field("pue", Kind.NUMBER, "PUE", "The site's whole power for each kW of IT power: 1 or more.", default=1.2,
          positive=True, since=2),
    Field("utilisation", Kind.SHARE, "Utilisation", "A new rack's mean draw, as a share of its peak.", default=0.75,
          positive=True, since=2),
    Field("maintenance_per_server", Kind.NUMBER, "Maintenance", "For one server and one year.", money=True, since=2),
    Field("co2_kg_per_kwh", Kind.NUMBER, "CO2 factor", "Kilograms for each kWh, as the utility states it.", since=2),
    Field("discount_rate", Kind.SHARE, "Discount rate", "For each year, in present values.", default=0.08, since=2),
    Field("life_years", Kind.COUNT, "Service life", "The years over which a purchase is spread.", default=5,
          positive=True, since=2),
)
PRICED_KINDS = ("server", "rack", "support", "switch", "optic", "cable", "storage", "cluster", "upgrade")
# The kinds whose price is a field of the site's own record.
PRICED_TABLES = {"server": "server_profiles", "rack": "rack_types"}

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
    Field("rack_volts", Kind.NUMBER, "Voltage at the racks",
          "Three-phase, line to line, such as 415. It holds for each feed that gives no `volts` and `phases`.", "V",
          positive=True),
    Field("currency", Kind.NAME, "Currency", "Of every price and budget, such as USD or EUR.", default="USD", since=2),
    *COST_RATES,
    Field("caveats", Kind.LIST, "Caveats", "Warnings from its import, which every result repeats."),
    EXTERNAL_ID,
), key=("site",))

HALLS = Table("halls", "hall", "Rooms with their whole-hall budgets and floor dimensions.", (
    NAME,
    Field("power_kw", Kind.NUMBER, "Power budget", "IT power for the whole hall.", "kW"),
    Field("cooling_kw", Kind.NUMBER, "Cooling budget", "Heat to air for the whole hall.", "kW"),
    Field("stretch_positions", Kind.COUNT, "Neighbours that share air",
          "How many consecutive positions of a row share `stretch_air_kw`.", positive=True, since=2),
    Field("stretch_air_kw", Kind.NUMBER, "Air of neighbours",
          "The most heat to air from any so many neighbours, so that a dense rack borrows from them.", "kW", since=2),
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
    Field("alternate", Kind.NAME, "Alternate",
          "For a transfer switch: the node that supplies it when its parent is down.",
          reference="power_nodes", since=2),
    Field("failover_kw", Kind.NUMBER, "Failover capacity",
          "Its rating while another node is down, for hours. At least the capacity, which is its default.",
          "kW"),
    Field("common", Kind.BOOL, "Common", "An accepted common point, whose failure is not planned for.", default=False),
    Field("volts", Kind.NUMBER, "Voltage", "The circuit's voltage.", "V", positive=True),
    Field("amps", Kind.NUMBER, "Current",
          "The breaker's rating. Needs `volts`, `phases`, `power_factor` and `derating`.", "A", positive=True),
    Field("phases", Kind.COUNT, "Phases", "1 (also for DC) or 3.", positive=True),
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
    Field("max_air_kw", Kind.NUMBER, "Air limit", "Heat to air from each position.", "kW", since=2),
    Field("blocked", Kind.BOOL, "Blocked", "No rack may stand here.", default=False),
    Field("ready_on", Kind.DATE, "Ready on", "No new rack may stand here before this date.", since=2),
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
    Field("power_supplies", Kind.COUNT, "Power supplies",
          "Single-phase supplies in one server, or 0 if it draws from the rack's busbar."),
    price_of("server"),
    DESCRIPTION,
    SOURCES,
    EXTERNAL_ID,
))

RACK_PDUS = Table("rack_pdus", "rack PDU", "Rack PDUs and power shelves. Each has one cord.", (
    NAME,
    Field("amps", Kind.NUMBER, "Current", "The rating of its plug and breaker.", "A", required=True, positive=True),
    Field("phases", Kind.COUNT, "Phases", "1 or 3.", required=True, positive=True),
    Field("min_volts", Kind.NUMBER, "Lowest voltage", "Line to line, on three phases.", "V", required=True),
    Field("max_volts", Kind.NUMBER, "Highest voltage", "Line to line, on three phases.", "V", required=True),
    Field("derating", Kind.SHARE, "Derating",
          "The usable share of `amps`: 0.8 on most North American circuits, 1 on IEC circuits.", required=True,
          positive=True),
    Field("plug", Kind.NAME, "Plug", "As the circuit schedule names it."),
    Field("shelf", Kind.BOOL, "Power shelf", "It feeds a busbar, and loads its phases evenly.", default=False),
    Field("power_factor", Kind.SHARE, "Power factor", "For a feed that gives none. If absent, 0.95.", positive=True),
    Field("max_kw", Kind.NUMBER, "Power limit", "The most that it may draw, if less than its cord carries.", "kW",
          positive=True),
    DESCRIPTION,
    SOURCES,
    EXTERNAL_ID,
), since=2)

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
    WIDTH,
    Field("door_share", Kind.SHARE, "Rear door's share",
          "The share of its heat to air that a rear door takes to liquid.",
          default=0, since=2),
    Field("liquid_to_air", Kind.BOOL, "Liquid to air",
          "Sidecars return all liquid heat to the room, so it needs no liquid zone.", default=False, since=2),
    Field("pdu", Kind.NAME, "Rack PDU",
          "Its PDU or power shelf, whose cords and phases then limit a new rack. If absent, the workbook sizes one.",
          reference="rack_pdus", since=2),
    Field("pdu_count", Kind.COUNT, "Rack PDUs", "How many, shared equally among its feeds. If absent, one for each.",
          positive=True, since=2),
    price_of("empty rack"),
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
    Field("circuit_peak_kw", Kind.NUMBER, "Peak on circuits", "What circuits count, if more than its power.",
          "kW", since=2),
    Field("measured_kw", Kind.NUMBER, "Measured power", "The highest 15-minute demand that was metered.", "kW",
          since=2),
    *(Field(f"l{phase}_kw", Kind.NUMBER, f"Load on L{phase}",
            "Over all its feeds. Give all three: they are raised in proportion to add up to its peak.", "kW", since=2)
      for phase in (1, 2, 3)),
    Field("weight_kg", Kind.NUMBER, "Weight", "Cabinet and contents.", "kg"),
    WIDTH,
    LIQUID_SHARE,
    Field("gpus", Kind.COUNT, "GPUs", "GPUs in the rack.", default=0),
    Field("movable", Kind.BOOL, "Movable", "A plan may move it.", default=False),
    Field("feeds", Kind.LIST, "Feeds", "Its own power nodes, in place of its position's.", reference="power_nodes"),
    RACK_AIRFLOW,
    COOLANT,
    Field("start_on", Kind.DATE, "Starts on", "It stands from this date.", since=2),
    Field("retire_on", Kind.DATE, "Retires on", "It is gone on this date.", since=2),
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
    Field("lineup", Kind.NAME, "Lineup", "The lineup in which it was planned.", since=2),
    Field("lineup_number", Kind.COUNT, "Lineup copy", "Which copy of that lineup.", since=2),
    Field("held_for", Kind.NAME, "Held for", "The purpose of the hold that keeps this place. It counts as load."),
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

CAPACITY_CHANGES = Table("capacity_changes", "capacity change", "Budgets and ratings that rise or fall on a date.", (
    NAME,
    Field("date", Kind.DATE, "Date", "From this date the limit has the value.", required=True),
    *LIMIT_AND_PLACE,
    Field("value", Kind.NUMBER, "Value", "In the limit's unit, before the scenario's margins.", required=True),
    EXTERNAL_ID,
), since=2)

PRICE_LIST = Table("item_prices", "item price", "Lead times, and the prices of what has no `price` of its own.", (
    Field("item_kind", Kind.CHOICE, "Item kind", "What sort of thing it is.", required=True,
          choices=PRICED_KINDS),
    Field("name", Kind.NAME, "Name", "As a plan's costs name it.", required=True),
    price_of("such item"),
    Field("lead_weeks", Kind.COUNT, "Lead time", "From the order until it is in service.", "weeks"),
    DESCRIPTION,
), key=("item_kind", "name"), since=2)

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
          "Most GPUs, most training throughput, most GPU racks, `target_gpus` in the least space, the orders and "
          "nothing else, or `target_gpus` or the periods' demand at the least cost.",
          default="gpus", choices=("gpus", "throughput", "racks", "target", "orders", "cost"),
          later_choices=("orders", "cost")),
    Field("target_gpus", Kind.COUNT, "Target GPUs", "For the objective `target`, or for `cost` without periods.",
          positive=True),
    Field("throttle_on_failure", Kind.BOOL, "GPUs may slow down in a failure",
          "A new GPU rack then needs only one live feed. Its whole draw is still planned for.", default=False, since=2),
    Field("existing_load", Kind.CHOICE, "Existing racks count", "At what they state, or at what was measured.",
          default="stated", choices=("stated", "measured"), since=2),
    Field("measured_factor", Kind.NUMBER, "Factor on measured load",
          "A measured rack counts as so many times its measurement, and as no more than it states.", default=1.25,
          positive=True, since=2),
    Field("on", Kind.DATE, "Installed on", "The day of a plan without periods. If absent, before every date.", since=2),
    Field("end", Kind.DATE, "End", "The day after the last period.", since=2),
    Field("budget", Kind.NUMBER, "Budget", "All that the plan may spend, in the site's currency.", money=True, since=2),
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
    Field("min_servers", Kind.COUNT, "Fewest servers", "In one rack. The catalogue's NVL72 comes whole.", default=1),
    Field("max_servers", Kind.COUNT, "Most servers",
          "In one rack. If absent, as the catalogue racks the server, or else as many as fit.", positive=True),
    Field("gpu_cap_watts", Kind.NUMBER, "GPU power cap", "For each GPU; at most its TDP.", "W", positive=True),
    Field("supply", Kind.COUNT, "Supply", "The most servers of this build on the whole site."),
    Field("at_least", Kind.COUNT, "At least", "The fewest servers of this build on the whole site.", default=0),
    EXTERNAL_ID,
))

SUPPORT = Table("support", "support rule", "Network, storage or management racks that new GPUs need.", (
    NAME,
    Field("power_kw", Kind.NUMBER, "Power", "One support rack.", "kW", required=True),
    Field("per_gpus", Kind.COUNT, "Per GPUs",
          "One rack for each started number of new GPUs. Without it, only lineups, orders and pins place such racks.",
          positive=True),
    Field("scope", Kind.CHOICE, "Scope", "Where GPUs are counted and the racks must stand. Goes with `per_gpus`.",
          choices=("pod", "hall", "site")),
    Field("weight_kg", Kind.NUMBER, "Weight", "One support rack.", "kg"),
    LIQUID_SHARE,
    RACK_AIRFLOW,
    COOLANT,
    WIDTH,
    price_of("support rack"),
    EXTERNAL_ID,
))

LINEUP_SLOTS = Table("lineup_slots", "lineup slot", "Racks that stand side by side, whole or not at all.", (
    Field("lineup", Kind.NAME, "Lineup", "The lineup's name.", required=True),
    Field("slot", Kind.COUNT, "Slot", "Its racks stand in the order of their slots, or the reverse.", required=True),
    Field("build", Kind.NAME, "Build", "For GPU racks. Such a build stands only in lineups.", required=True,
          unless="support", reference="builds"),
    Field("servers", Kind.COUNT, "Servers", "In each GPU rack.", positive=True),
    Field("support", Kind.NAME, "Support", "For support racks.", reference="support"),
    Field("count", Kind.COUNT, "Racks", "How many such racks.", default=1, positive=True),
), key=("lineup", "slot"), since=2)

PROFILE_SUPPLY = Table("profile_supply", "profile supply", "Servers on hand, shared by all builds of a profile.", (
    Field("server_profile", Kind.NAME, "Server profile", "The profile.", required=True, reference="server_profiles"),
    Field("servers", Kind.COUNT, "Servers", "The most servers on the whole site.", required=True),
), key=("server_profile",))

PINS = Table("pins", "pin", "New racks that every plan must hold.", (
    HALL,
    ROW,
    NUMBER,
    Field("build", Kind.NAME, "Build", "For a GPU rack. Needs `servers`.", reference="builds"),
    Field("servers", Kind.COUNT, "Servers", "Servers in the GPU rack.", positive=True),
    Field("support", Kind.NAME, "Support", "For a support rack.", reference="support"),
    LINEUP,
    Field("reversed", Kind.BOOL, "Reversed", "The lineup's last slot stands on this position.", default=False, since=2),
), key=("hall", "row", "number"))

ORDERS = Table("orders", "order", "Racks that go all or nothing into one row, pod or hall.", (
    NAME,
    Field("build", Kind.NAME, "Build", "For GPU racks. Needs `servers`.", reference="builds"),
    Field("racks", Kind.COUNT, "Racks", "How many racks, or how many copies of the lineup.", required=True,
          positive=True),
    Field("servers", Kind.COUNT, "Servers", "In each GPU rack.", positive=True),
    Field("support", Kind.NAME, "Support", "For racks of any other kind.", reference="support", since=2),
    LINEUP,
    Field("scope", Kind.CHOICE, "Scope", "What the racks must share. `adjacent` is side by side in one row.",
          required=True, choices=("row", "pod", "hall", "adjacent"), later_choices=("adjacent",)),
    Field("priority", Kind.COUNT, "Priority", "Lower goes first.", default=1),
    EXTERNAL_ID,
))

OVERRIDES = Table("overrides", "override", "What-if budgets and ratings, planned with in place of the inventory's.", (
    NAME,
    Field("limit", Kind.CHOICE, "Limit", "The figure to replace.", required=True, choices=tuple(overrides.LIMITS),
          later_choices=overrides.LATER_LIMITS),
    Field("value", Kind.NUMBER, "Value", "In the limit's unit, before the scenario's margins.", required=True),
    Field("hall", Kind.NAME, "Hall", "For a limit of a hall, a row or positions.", reference="halls"),
    Field("row", Kind.NAME, "Row", "For a row's limit, or for the positions of one row alone."),
    Field("power_node", Kind.NAME, "Power node", "For a node's limit.", reference="power_nodes"),
    Field("cooling_zone", Kind.NAME, "Cooling zone", "For a zone's limit.", reference="cooling_zones"),
    Field("pod", Kind.NAME, "Pod", "For a pod's limit.", reference="pods"),
    Field("replaces", Kind.NUMBER, "Replaces", "Only the positions with this limit, after the overrides before it."),
))

RETIREMENTS = Table("retirements", "retirement", "What-if: racks that are planned as gone, though they still stand.", (
    Field("rack", Kind.NAME, "Rack", "Its positions and its load are free in this scenario.", required=True,
          reference="racks"),
), key=("rack",), since=2)

PERIODS = Table("periods", "period", "The steps of a roadmap. Each lasts until the next starts.", (
    NAME,
    Field("start", Kind.DATE, "Start", "Its racks and upgrades arrive on this day.", required=True),
    Field("demand_gpus", Kind.COUNT, "Demand", "The new GPUs that are wanted in service, in all.", "GPUs"),
    Field("budget", Kind.NUMBER, "Budget", "Money that is granted on its start. What is left carries over.",
          money=True),
), since=2)

DELIVERIES = Table("deliveries", "delivery", "Servers that arrive. A build with any delivery has only those.", (
    Field("build", Kind.NAME, "Build", "The build.", required=True, reference="builds"),
    Field("date", Kind.DATE, "Date", "They may be installed from this day.", required=True),
    Field("servers", Kind.COUNT, "Servers", "How many arrive.", required=True),
), key=("build", "date"), since=2)

UPGRADES = Table("upgrades", "upgrade", "What a plan may buy to raise a limit.", (
    NAME,
    *LIMIT_AND_PLACE,
    Field("adds", Kind.NUMBER, "Adds", "In the limit's unit. A node's failover rating rises with its capacity.",
          required=True, positive=True),
    Field("price", Kind.NUMBER, "Price", "Of one, in the site's currency.", required=True, money=True),
    Field("most", Kind.COUNT, "Most", "How many times it may be bought.", default=1),
    Field("ready_on", Kind.DATE, "Ready on", "It may be bought from this date."),
), since=2)

TABLES: dict[str, Table] = {table.name: table for table in (
    HALLS, ROWS, POWER_NODES, COOLING_ZONES, PODS, POSITIONS, OBSTACLES, SERVER_PROFILES, RACK_PDUS, RACK_TYPES, RACKS,
    RESERVED_UNITS, DEVICE_TYPES, DEVICES, RESERVATIONS, SWITCH_MODELS, CAPACITY_CHANGES, PRICE_LIST,
)}
SCENARIO_TABLES: dict[str, Table] = {table.name: table for table in (
    BUILDS, SUPPORT, PROFILE_SUPPLY, PINS, ORDERS, OVERRIDES, *cluster_schema.LISTS, LINEUP_SLOTS, PERIODS, DELIVERIES,
    UPGRADES, RETIREMENTS,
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
    holders += [(table, [document.get("scenario", {}).get(name, {})]) for name, table in SCENARIO_SECTIONS.items()]
    later = any(_needs_later_format(table, records) for table, records in holders if records)
    return NEWEST_FORMAT if later else FORMAT


def _needs_later_format(table: Table, records: list[Record]) -> bool:
    if table.since > FORMAT or (table is SUPPORT and any("per_gpus" not in record for record in records)):
        return True
    return any(
        field.name in record and (field.since > FORMAT or record[field.name] in field.later_choices)
        for field in table.fields if field.since > FORMAT or field.later_choices
        for record in records
    )
