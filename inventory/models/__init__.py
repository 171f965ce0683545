"""A model for each table of the site file, with columns named as its fields. Only inventory.store writes them."""

from inventory.models.base import Site, Stored
from inventory.models.halls import Hall, PositionRun
from inventory.models.hardware import ServerProfile
from inventory.models.infrastructure import PowerNode
from inventory.models.racks import Device, Rack
from inventory.sitefile.schema import TABLES

# Importing a module registers all its models, and MODELS has them all.
__all__ = ["MODELS", "Device", "Hall", "PositionRun", "PowerNode", "Rack", "ServerProfile", "Site"]

MODELS: dict[str, type[Stored]] = {name: getattr(Site, name).field.model for name in TABLES}
