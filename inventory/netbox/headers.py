"""The headers of NetBox's CSV exports in English and German, and which list a set of them belongs to."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

# A field's own name counts too, which is how the files for NetBox's bulk import are headed.
SPELLINGS = {
    "id": (),
    "name": (),
    "site": ("Standort", "Device Site", "Geräte Standort"),
    "location": ("Lokation",),
    "parent": ("Übergeordnet",),
    "status": (),
    "role": ("Rolle",),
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
    "manufacturer": ("Hersteller",),
    "model": ("Modell", "Device Type", "Gerätetyp"),
    "is_full_depth": ("Full Depth", "Volle Tiefe"),
    "rack": (),
    "position": ("Position (U)", "Position (HE)"),
    "face": ("Rack face", "Rackseite"),
    "parent_device": ("Übergeordnetes Gerät",),
    "power_outlet_count": ("Power outlets", "Steckdosen"),
    "device": ("Gerät",),
    "maximum_draw": ("Maximum draw (W)", "Maximaler Stromverbrauch (W)"),
    "allocated_draw": ("Allocated draw (W)", "Zugewiesener Stromverbrauch (W)"),
    "power_panel": ("Stromverteiler",),
    "powerfeed_count": ("Power Feeds", "Stromzufuhren"),
    "supply": ("Liefern",),
    "voltage": ("Spannung",),
    "amperage": ("Stromstärke",),
    "phase": (),
    "max_utilization": ("Max. Auslastung",),
    "units": ("Einheiten",),
    "reservation": ("Reservierung",),
    # The rest only help to tell that a file is NetBox's.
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
ONLY_IN_NETBOX = frozenset(
    {"slug", "facility_id", "last_updated", "powerfeed_count", "reservation", "power_panel", "allocated_draw"}
)
# The first list to match wins. Each needs all the fields of one of its sets.
SIGNATURES = (
    ("power-feeds", ("name power_panel",)),
    ("power-ports", ("name device maximum_draw", "name device allocated_draw")),
    ("rack-reservations", ("site rack units",)),
    ("devices", ("site rack manufacturer type", "site rack manufacturer model")),
    ("device-types", ("model manufacturer u_height is_full_depth", "model manufacturer u_height part_number")),
    ("rack-types", ("model manufacturer u_height rack_count", "model manufacturer u_height form_factor")),
    ("racks", ("name site status u_height", "name site status facility_id")),
    ("power-panels", ("name site powerfeed_count",)),
    ("locations", ("name site status racks", "name site status slug")),
    ("sites", ("name status facility region", "name status slug")),
)
# What a shared header means in one list.
MEANINGS = {
    "racks": {"type": "rack_type"},
    "devices": {"type": "device_type", "model": "device_type", "parent": "parent_device"},
    "rack-reservations": {"reservation": "id"},
}


def _fold(header: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header).casefold())


FIELDS = {_fold(header): name for name, headers in SPELLINGS.items() for header in (name, *headers)}


@lru_cache(maxsize=1024)
def _field_of(header: str) -> str | None:
    return FIELDS.get(_fold(header))


def list_headed(headers: Sequence[str], file_name: str) -> str | None:
    """Which of NetBox's lists this is, if any. A planner's own sheet may share many words with one."""
    named = [_field_of(header[:100]) for header in headers if header.strip()]
    fields = {name for name in named if name}
    kind = next((kind for kind, sets in SIGNATURES if any(fields >= set(needed.split()) for needed in sets)), None)
    if kind in ("device-types", "rack-types"):
        return None if "name" in fields else kind  # Hallplan's own tables of types have names.
    is_netbox = fields & ONLY_IN_NETBOX or {"tenant", "status"} <= fields or "netbox" in file_name.casefold()
    return kind if is_netbox or all(named) else None


def columns_of(kind: str, headers: Sequence[str]) -> dict[str, int]:
    """Each field's column. Where a header repeats, the first is NetBox's own and a later one a custom field."""
    columns: dict[str, int] = {}
    for index, header in enumerate(headers):
        if name := _field_of(header[:100]):
            columns.setdefault(MEANINGS.get(kind, {}).get(name, name), index)
    return columns
