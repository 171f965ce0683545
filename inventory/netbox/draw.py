"""The draw to propose for a device type. NetBox has no field for it, and an unknown draw is never zero."""

import re
from typing import NamedTuple

from inventory.catalogue import CATALOGUE
from inventory.netbox.items import Item
from inventory.sitefile.fields import Record

PASSIVE = re.compile(r"patch ?(?:panel|feld)|fib(?:er|re) panel|blanking|blindpanel|cable manage", re.IGNORECASE)
DISTRIBUTION = re.compile(r"\b(?:r?pdu|ats|power strip|transfer switch)\b", re.IGNORECASE)
TALLEST_PDU_U = 2


class Proposal(NamedTuple):
    watts: float
    reason: str


PASSES_ON = Proposal(0, "It passes power on to devices that are counted themselves.")


def peak_watts(profile: Record) -> float:
    return profile["gpus"] * profile["gpu_watts"] + profile["other_watts"]


def profile_like(type_name: str) -> Record | None:
    """The catalogue's entry for the same server, such as dgx-b200 for Nvidia DGX B200."""
    slug = re.sub("[^a-z0-9]+", "-", type_name.casefold())
    return next((profile for name, profile in CATALOGUE["server_profiles"].items() if slug.endswith(f"-{name}")), None)


def allocated_watts(ports: list[Item]) -> float:
    return sum(port.number("allocated_draw", "W") or 0 for port in ports)


def passes_power_on(words: str, outlets: float, height_u: float) -> bool:
    """A PDU's ports give its rating or the load behind it, which is counted already."""
    return bool(DISTRIBUTION.search(words)) or (outlets > 0 and height_u <= TALLEST_PDU_U)


def propose(words: str, ports: list[Item], profile: Record | None) -> Proposal | None:
    if profile:
        return Proposal(peak_watts(profile), f"The default is the peak of the catalogue's {profile['name']}.")
    if watts := allocated_watts(ports):
        return Proposal(watts, "The default is the allocated draw of its power ports.")
    if ratings := sorted(filter(None, (port.number("maximum_draw", "W") for port in ports))):
        reason = "The default is the rating of its power supplies, less one spare if it has several. It may draw less."
        return Proposal(sum(ratings[:-1]) or ratings[0], reason)
    if PASSIVE.search(words) and not ports:
        return Proposal(0, "Its name or role says that it is passive.")
    return None
