"""What the words in a device's type and role say that it is."""

import re
from functools import lru_cache

from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.fields import Record


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})s?(?![a-z])", re.IGNORECASE)


PDU, UPS = "PDU", "UPS"
# Power may pass through one of each in turn, so their inlets are not added to each other's.
DISTRIBUTION = {
    PDU: _words(r"[re]?pdu|power[ _-]?(?:strip|bar|distribution(?: unit)?)|steckdosenleiste"),
    UPS: _words(r"(?:smart-?)?ups|usv|uninterruptible power supply"),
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


def peak_watts(profile: Record) -> float:
    return profile["gpus"] * profile["gpu_watts"] + profile["other_watts"]


@lru_cache(maxsize=4096)
def profile_like(type_name: str) -> Record | None:
    """The catalogue's entry for the same server, such as dgx-b200 for Nvidia DGX B200."""
    slug = re.sub("[^a-z0-9]+", "-", f" {type_name.casefold()} ")
    if PART.search(slug):
        return None
    return next((profile for name, profile in CATALOGUE["server_profiles"].items() if f"-{name}-" in slug), None)


def trays_of(profile: Record) -> int:
    """The servers of a rack-scale system, or 1."""
    return int(profile.get("nvlink_gpus", profile["gpus"]) // profile["gpus"])


def servers_in(profile: Record, height_u: float) -> int:
    """How many of the catalogue's servers one device is: the catalogue has a tray where a list may have a rack."""
    trays = trays_of(profile)
    return trays if height_u >= trays * profile["height_u"] else 1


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
        return PDU if height_u <= TALLEST_PDU_U else UPS
    return None


@lru_cache(maxsize=4096)
def is_passive(role: str, type_name: str) -> bool:
    return bool(PASSIVE.search(f"{role}, {type_name}")) and not POWERED.search(f"{role}, {type_name}")
