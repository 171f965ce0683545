"""Custom fields that may hold a load, a limit, a weight or a quantity. NetBox has no field of its own for most."""

import re

from inventory.netbox.items import Item

FIGURE = re.compile(
    r"(?<![a-z])(?:k?w|k?va|kg|lbs?|qty|load|draw|last|amps?|tdp)(?![a-z])|watt|power|leistung|verbrauch|puissance|"
    r"potencia|cool|kühl|capacit|kapazität|budget|limit|weight|gewicht|quantity|anzahl|consumption",
    re.IGNORECASE,
)
LIMIT = re.compile(r"max|limit|capacit|kapazität|budget|rated|rating", re.IGNORECASE)
LOAD = re.compile(r"load|draw|consumption|verbrauch|actual|measured|allocated", re.IGNORECASE)
OTHER = re.compile(r"cool|kühl|heat|gpu|cpu|psu|supply|idle|avail|free|remain|spare|poe", re.IGNORECASE)
UNIT = re.compile(r"(?<![a-z])(k?w)(?:atts?)?(?![a-z])", re.IGNORECASE)
LABELS = {
    "load_kw": "Load in kW",
    "load_w": "Load in W",
    "limit_kw": "Power limit in kW",
    "limit_w": "Power limit in W",
    "load_rating_kg": "Load rating in kg",
    "weight_kg": "Weight in kg",
    "quantity": "Quantity",
}
MEANINGS = {
    "racks": ("load_kw", "load_w", "limit_kw", "limit_w", "load_rating_kg"),
    "devices": ("load_w", "load_kw", "weight_kg", "quantity"),
    "device-types": ("load_w", "load_kw"),
    "power-panels": ("limit_kw", "limit_w"),
    "power-feeds": ("limit_kw", "limit_w"),
}


def looks_like_a_figure(header: str) -> bool:
    return bool(FIGURE.search(header))


def likely_meaning(kind: str, header: str) -> str:
    """Only where the header says what it is and in which unit. Otherwise empty."""
    meaning, choices = "", MEANINGS.get(kind, ())
    if re.fullmatch("(?:cf_)?(?:qty|quantity|anzahl)", header, re.IGNORECASE):
        meaning = "quantity"
    elif (unit := UNIT.search(header)) and not OTHER.search(header):
        is_limit, is_load = LIMIT.search(header), LOAD.search(header)
        if "limit_kw" not in choices or (is_load and not is_limit):
            meaning = f"load_{unit[1].lower()}"
        elif is_limit and not is_load:
            meaning = f"limit_{unit[1].lower()}"
    return meaning if meaning in choices else ""


def watts(item: Item, what: str) -> float | None:
    """`what` is "load" or "limit"."""
    kw = item.number(f"{what}_kw", "kW")
    return item.number(f"{what}_w", "W") if kw is None else round(kw * 1000, 3)
