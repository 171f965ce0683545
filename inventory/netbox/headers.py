"""The headers of NetBox's CSV files in English and German and of Nautobot's, and which list they belong to."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from inventory.netbox import nautobot

# A field's own name counts too, which is how the files for NetBox's bulk import are headed.
SPELLINGS = {
    "id": (),
    "name": (),
    "site": ("Standort", "Device Site", "Geräte Standort"),
    "location": ("Lokation", "Device Location", "Lokation des Geräts"),
    "parent": ("Übergeordnet", "parent__name"),
    "status": ("status__name",),
    "role": ("Rolle", "device_role", "role__name"),
    "type": ("Typ", "rack_type"),
    "description": ("Beschreibung",),
    "u_height": ("Height", "Höhe", "Höhe in HE"),
    "starting_unit": ("Start HE",),
    "desc_units": (),
    "weight": ("Gewicht",),
    "max_weight": ("Maximales Gewicht",),
    "weight_unit": (),
    "outer_width": ("Äußere Breite",),
    "outer_depth": ("Äußere Tiefe",),
    "outer_unit": (),
    "device_count": ("Devices", "Geräte"),
    "manufacturer": (
        "Hersteller",
        "manufacturer__name",
        "device_type__manufacturer__name",
        "module_type__manufacturer__name",
    ),
    "model": ("Modell", "Device Type", "Gerätetyp", "device_type__model"),
    "is_full_depth": ("Full Depth", "Volle Tiefe"),
    "rack": ("rack__name",),
    "position": ("Position (U)", "Position (HE)"),
    "face": ("Rack face", "Rackseite"),
    "parent_device": ("Übergeordnetes Gerät", "parent_bay__device__name"),
    "power_outlet_count": ("Power outlets", "Steckdosen"),
    "device": ("Gerät", "device__name", "parent_module_bay__parent_device__name"),
    "module_bay": ("Moduleinsatz", "parent_module_bay__name"),
    "module_type": ("Modultyp", "module_type__model"),
    "cooling_source": (),
    "cooling_capacity": ("Cooling Capacity (kW)",),
    "cooling_capability": (),
    "maximum_draw": ("Maximum draw (W)", "Maximaler Stromverbrauch (W)"),
    "allocated_draw": ("Allocated draw (W)", "Zugewiesener Stromverbrauch (W)"),
    "power_panel": ("Stromverteiler", "power_panel__name"),
    "powerfeed_count": ("Power Feeds", "Stromzufuhren"),
    "supply": ("Liefern",),
    "voltage": ("Spannung",),
    "amperage": ("Stromstärke",),
    "phase": (),
    "max_utilization": ("Max. Auslastung",),
    "units": ("Einheiten",),
    "reservation": ("Reservierung",),
    # The rest only help to tell that a file is NetBox's.
    "coolingfeed_count": ("Cooling Feeds",),
    "fluid_type": (),
    "location_type": ("location_type__name",),
    "tenant": ("Mandant",),
    "slug": ("URL-Slug",),
    "facility": ("Einrichtung",),
    "facility_id": ("Einrichtungs-ID",),
    "region": (),
    "racks": (),
    "width": ("Breite",),
    "rack_count": ("Instances", "Instanzen", "Anzahl der Racks"),
    "part_number": ("Teilenummer",),
    "form_factor": ("Formfaktor",),
    "space": ("Platz",),
    "last_updated": ("Zuletzt aktualisiert",),
}
# These count only in a file that is known to be NetBox's, since a planner's own sheet may have them too.
LOOSE_SPELLINGS = {
    "power_panel": ("panel",),
    "rack_group": ("group", "rack_group__name", "rack__rack_group__name"),
    "module": ("module__pk", "module__id"),
    "power_used": ("Power", "Stromversorgung"),
    # Counts and figures that follow from others, which are not worth a question.
    "derived": (
        *("Power ports", "Stromanschlüsse", "power_port_count", "power_feed_count", "Available Power (VA)"),
        *("available_power", "Verfügbare Leistung (VA)", "Cooling intakes", "Cooling outflows"),
    ),
}
ONLY_IN_NETBOX = frozenset(
    {
        "module_bay",
        "cooling_source",
        "coolingfeed_count",
        "slug",
        "facility_id",
        "last_updated",
        "powerfeed_count",
        "reservation",
        "power_panel",
        "allocated_draw",
    }
)
PRODUCT = re.compile("netbox|nautobot", re.IGNORECASE)
# The first list to match wins. Each needs all the fields of one of its sets.
SIGNATURES = (
    ("power-feeds", ("name power_panel",)),
    ("power-ports", ("name device maximum_draw", "name device allocated_draw")),
    ("modules", ("device module_bay module_type",)),
    ("cooling-feeds", ("name cooling_source",)),
    ("cooling-sources", ("name site coolingfeed_count", "name site type status fluid_type")),
    ("rack-reservations", ("site rack units",)),
    ("devices", ("site rack manufacturer type", "site rack manufacturer model", "site rack model role status face")),
    ("device-types", ("model manufacturer u_height is_full_depth", "model manufacturer u_height part_number")),
    ("rack-types", ("model manufacturer u_height rack_count", "model manufacturer u_height form_factor")),
    ("racks", ("name site status u_height", "name site status facility_id")),
    ("power-panels", ("name site powerfeed_count",)),
    ("locations", ("name site status racks", "name site status slug", "name status location_type")),
    ("sites", ("name status facility region", "name status slug")),
)
# The fields without which a list cannot be read, and the others that are used.
NEEDED = {
    "racks": "name",
    "devices": "rack",
    "device-types": "model u_height",
    "rack-types": "model u_height",
    "power-ports": "device",
    "power-feeds": "name power_panel rack",
    "power-panels": "name",
    "modules": "device module_type",
    "cooling-sources": "name",
    "cooling-feeds": "name cooling_source rack",
    "rack-reservations": "rack units",
    "locations": "name",
    "sites": "name",
}
OPTIONAL = {
    "racks": "id site location status role rack_type u_height device_count weight max_weight starting_unit "
    "cooling_capacity cooling_capability description",
    "devices": "name id site location status role manufacturer device_type u_height position face parent_device "
    "power_outlet_count description",
    "device-types": "id manufacturer is_full_depth weight",
    "rack-types": "id manufacturer weight max_weight outer_width outer_depth cooling_capacity cooling_capability",
    "power-ports": "name id site location type allocated_draw maximum_draw",
    "power-feeds": "id site status type supply voltage amperage phase max_utilization",
    "power-panels": "id site location",
    "modules": "id module_bay manufacturer",
    "cooling-sources": "id site type status cooling_capacity",
    "cooling-feeds": "id site status cooling_capacity",
    "rack-reservations": "id site location description",
    "locations": "id site parent",
    "sites": "id",
}
# What a shared header means in one list.
MEANINGS = {
    "racks": {"type": "rack_type"},
    "devices": {"type": "device_type", "model": "device_type", "parent": "parent_device"},
    "rack-reservations": {"reservation": "id"},
}


def _fold(header: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header).casefold())


FIELDS = {_fold(header): name for name, headers in SPELLINGS.items() for header in (name, *headers)}
LOOSE_FIELDS = {_fold(header): name for name, headers in LOOSE_SPELLINGS.items() for header in (name, *headers)}


@lru_cache(maxsize=1024)
def _field_of(header: str) -> str | None:
    return FIELDS.get(_fold(header))


def list_headed(headers: Sequence[str], file_name: str) -> str | None:
    """Which of NetBox's lists this is, if any. A planner's own sheet may share many words with one."""
    named = [_field_of(header[:100]) for header in headers if header.strip()]
    fields = {name for name in named if name}
    if is_nautobot := nautobot.is_its(headers):
        fields |= {"site"} if "location" in fields or nautobot.ancestor_columns(headers) else set()
    kind = next((kind for kind, sets in SIGNATURES if any(fields >= set(needed.split()) for needed in sets)), None)
    if kind in ("device-types", "rack-types"):
        return None if "name" in fields else kind  # Hallplan's own tables of types have names.
    has_own_header = fields & ONLY_IN_NETBOX or {"tenant", "status"} <= fields
    is_keyed = is_nautobot and any("__" in header for header in headers)
    return kind if has_own_header or is_keyed or PRODUCT.search(file_name) or all(named) else None


def list_named(file_name: str) -> str | None:
    stem = _fold(re.sub(r"\d+[a-z]?(?![a-z])|netbox|nautobot|export", "", PurePosixPath(file_name.casefold()).stem))
    return next((kind for kind in NEEDED if _fold(kind) in (stem, f"{stem}s")), None)


def list_suggested(headers: Sequence[str], file_name: str) -> str | None:
    """For a file that came with NetBox's: the list that its name or its headers point to, if it has what that needs."""
    if kind := list_headed([LOOSE_FIELDS.get(_fold(header[:100]), header) for header in headers], "netbox"):
        return kind
    kind = list_named(file_name) or "devices"
    needed = {*NEEDED[kind].split(), *["device_type"] * (kind == "devices")}
    return kind if columns_of(kind, headers).keys() >= needed else None


def columns_of(kind: str, headers: Sequence[str]) -> dict[str, int]:
    """Each field's column. Where a header repeats, the first is NetBox's own and a later one a custom field."""
    columns = nautobot.ancestor_columns(headers)
    for index, header in enumerate(headers):
        if name := _field_of(header[:100]) or LOOSE_FIELDS.get(_fold(header[:100])):
            name = f"derived {index}" if name == "derived" else MEANINGS.get(kind, {}).get(name, name)
            # Only these lists have a weight or a cooling capacity of their own.
            if name not in ("weight", "cooling_capacity") or name in OPTIONAL[kind].split():
                columns.setdefault(name, index)
    return columns
