"""What the floor bears, for which NetBox has no field, and the weights that such a limit needs."""

import math

from inventory.files import asking
from inventory.lists.draws import WATTS_PER_U
from inventory.lists.positions import CABINET_KG, DEVICE_KG
from inventory.netbox.builder import NetBoxBuilder
from inventory.sitefile.provenance import assume

WHY = "the files give no weight"


def add_weight_limits(builder: NetBoxBuilder) -> None:
    document, topic = builder.document, asking.WEIGHTS
    help = "For a cabinet and its contents."
    floor_kg = builder.ask_optional("floor_kg", "Floor limit of a position", "kg", None, help, topic=topic)
    if floor_kg is not None:
        for span in document["positions"]:
            span["max_kg"] = floor_kg
    rack_types = {record["name"]: record for record in document.get("rack_types", ())}
    if floor_kg is None and not any("max_payload_kg" in record for record in rack_types.values()):
        return
    help = "A weight limit needs every weight."
    device_kg = builder.ask_number("device_kg", "Unknown weight of a device", "kg", DEVICE_KG, help, topic=topic)
    cabinet_kg = builder.ask_number("cabinet_kg", "Unknown weight of a cabinet", "kg", CABINET_KG, help, topic=topic)
    document["default_device_kg"] = device_kg
    for record in rack_types.values():
        record.setdefault("weight_kg", cabinet_kg)
    filled = {device["rack"] for device in document.get("devices", ())}
    for rack in document.get("racks", ()):
        if "cabinet_kg" not in rack:
            rack["cabinet_kg"] = rack_types[rack["rack_type"]]["weight_kg"] if "rack_type" in rack else cabinet_kg
            if rack["cabinet_kg"] == cabinet_kg:
                builder.assume_unless_answered("cabinet_kg", rack, "cabinet_kg", WHY)
        if rack["name"] not in filled:
            rack["weight_kg"] = rack["cabinet_kg"]
            if rack.get("power_kw"):
                # As many devices as its load would stand for, if it were guessed from them.
                rack["weight_kg"] += math.ceil(rack["power_kw"] * 1000 / WATTS_PER_U) * device_kg
                assume(rack, "weight_kg", f"its cabinet, and a device for each {WATTS_PER_U} W")
