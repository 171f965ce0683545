"""A model for each table of the site file, with columns named as its fields. Only inventory.store writes them."""

from inventory.models.base import Site, Stored
from inventory.models.halls import Hall, Obstacle, PositionRun, Reservation, Row
from inventory.models.hardware import DeviceType, RackType, ServerProfile, SwitchModel
from inventory.models.infrastructure import CoolingZone, Pod, PowerNode
from inventory.models.racks import Device, Rack, ReservedUnits

__all__ = [
    "MODELS",
    "CoolingZone",
    "Device",
    "DeviceType",
    "Hall",
    "Obstacle",
    "Pod",
    "PositionRun",
    "PowerNode",
    "Rack",
    "RackType",
    "Reservation",
    "ReservedUnits",
    "Row",
    "ServerProfile",
    "Site",
    "SwitchModel",
]

MODELS: dict[str, type[Stored]] = {
    "halls": Hall,
    "rows": Row,
    "power_nodes": PowerNode,
    "cooling_zones": CoolingZone,
    "pods": Pod,
    "positions": PositionRun,
    "obstacles": Obstacle,
    "server_profiles": ServerProfile,
    "rack_types": RackType,
    "racks": Rack,
    "reserved_units": ReservedUnits,
    "device_types": DeviceType,
    "devices": Device,
    "reservations": Reservation,
    "switch_models": SwitchModel,
}
