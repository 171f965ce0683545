"""Where each item sits in a new rack. U1 is at the floor, and heights go in halves, which floats hold exactly."""

from dataclasses import dataclass
from typing import Literal

from inventory.sitefile.catalogue import display_name
from planner.planning.naming import Record

OVERHEAD_LABEL = "Switches and power shelves"


@dataclass(frozen=True, slots=True)
class Slot:
    kind: Literal["server", "overhead"]
    label: str
    bottom_u: float
    height_u: float
    number: int | None = None  # Servers count from 1, from the floor up.

    @property
    def top_u(self) -> float:
        """The highest unit that the item reaches into."""
        return self.bottom_u + max(self.height_u - 1, 0)


def overhead_label(rack_type: Record) -> str:
    """Under some fabrics, a rack goes without the switch of its type."""
    return "Power shelves and other overhead" if rack_type.get("without_leaves") else OVERHEAD_LABEL


def as_built(rack_type: Record, rack: Record, span: Record) -> Record:
    """The type of a new rack, with the height of the cabinet that it fills, if that is known."""
    if "cabinet_u" in span and not rack.get("replaces_cabinet"):
        return {**rack_type, "height_u": span["cabinet_u"]}
    return rack_type


def elevation(rack_type: Record, profile: Record, servers: int) -> list[Slot]:
    """Slots from the floor up. Servers are the heavy part, so they start at U1 and the overhead hangs at the top."""
    height_u, label = profile["height_u"], display_name(profile["name"])
    slots = [Slot("server", label, 1 + index * height_u, height_u, index + 1) for index in range(servers)]
    if overhead_u := rack_type.get("overhead_u", 0):
        slots.append(Slot("overhead", overhead_label(rack_type), 1 + rack_type["height_u"] - overhead_u, overhead_u))
    return slots
