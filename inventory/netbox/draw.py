"""What a device is and what it may draw, from its words and its ports. An unknown draw is never zero."""

import re
from functools import lru_cache
from typing import NamedTuple

from inventory.catalogue import CATALOGUE
from inventory.netbox.items import Item
from inventory.sitefile.fields import Record


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})s?(?![a-z])", re.IGNORECASE)


PDU = "PDU"
# Power may pass through one of each in turn, so their inlets are not added to each other's.
DISTRIBUTION = {
    PDU: _words(r"[re]?pdu|power[ _-]?(?:strip|bar|distribution(?: unit)?)|steckdosenleiste"),
    "UPS": _words(r"(?:smart-?)?ups|usv|uninterruptible power supply"),
    "transfer switch": _words(r"ats|sts|(?:automatic |static )?transfer[ _-]switch"),
}
PASSIVE = _words(
    r"patch(?:[ _-]?(?:panel|feld|bay)|ing)?|(?:fib(?:er|re)|copper|cable)[ _-]?(?:panel|plant|enclosure|tray|duct)|"
    r"blank(?:ing)?(?:[ _-]?(?:panel|plate))?|blindpanel|filler|brush panel|cable[ _-]?(?:manage\w*|organi[sz]er)|"
    r"bus[ _-]?(?:plug|way|bar)|tap[ _-]?(?:off|box)|cassette|jack|keystone|faceplate|odf|splice|passive|"
    r"(?<!disk )(?<!power )(?<!drive )(?:rack |fixed |cantilever )shelf|rail kit|battery pack"
)
POWERED = _words(
    r"server|switch(?:es)?|router|firewall|storage|compute|gpu|node|host|leaf|spine|console|kvm|camera|"
    r"controller|appliance|monitor(?:ing)?|amplifier|gateway|cdu|chassis|array|nas|san|test(?:er)?|lab|workstation"
)
# Of a catalogued server's family, but not the server.
PART = re.compile(r"-(?:switch|shelf|cdu|psu|pdu|manifold|rail|kit|cable|busbar)s?-")
FEWEST_OUTLETS = 4  # A switch may have a spare one.
TALLEST_PDU_U = 2


class Draw(NamedTuple):
    """`why` is empty for a figure that is stated."""

    watts: float
    why: str = ""


PASSES_ON = Draw(0, "it passes power on to devices that are counted themselves")
IS_PASSIVE = Draw(0, "its name or role says that it is passive")
IN_CHASSIS = Draw(0, "it has no power port, so it is part of its chassis' draw")
BY_RATING = "the rating of its power supplies, less one spare if it has several"
BY_HEIGHT = "a guess by its height"


def peak_watts(profile: Record) -> float:
    return profile["gpus"] * profile["gpu_watts"] + profile["other_watts"]


def profile_like(type_name: str) -> Record | None:
    """The catalogue's entry for the same server, such as dgx-b200 for Nvidia DGX B200."""
    slug = re.sub("[^a-z0-9]+", "-", f" {type_name.casefold()} ")
    if PART.search(slug):
        return None
    return next((profile for name, profile in CATALOGUE["server_profiles"].items() if f"-{name}-" in slug), None)


def allocated_watts(ports: list[Item]) -> float:
    return sum(port.number("allocated_draw", "W") or 0 for port in ports)


def by_rating(ports: list[Item]) -> Draw | None:
    ratings = sorted(filter(None, (port.number("maximum_draw", "W") for port in ports)))
    return Draw(sum(ratings[:-1]) or ratings[0], BY_RATING) if ratings else None


@lru_cache(maxsize=4096)
def distributor(role: str, type_name: str, outlets: float, height_u: float) -> str | None:
    """Which kind of distribution a device is, if any. An "ATS-fed switch" is none, nor a switch with an outlet."""
    for text in (role, type_name):
        kinds = [kind for kind, pattern in DISTRIBUTION.items() if pattern.search(text)]
        if POWERED.search(DISTRIBUTION["transfer switch"].sub("", text)):
            return None
        if kinds:
            return kinds[0]
    if outlets >= FEWEST_OUTLETS or (outlets and role.casefold() == "power"):
        return PDU if height_u <= TALLEST_PDU_U else "UPS"
    return None


@lru_cache(maxsize=4096)
def is_passive(role: str, type_name: str) -> bool:
    return bool(PASSIVE.search(f"{role}, {type_name}")) and not POWERED.search(f"{role}, {type_name}")
