"""What the name or role of a device says about it, and the types that a list names but does not define."""

import re
from collections import defaultdict
from functools import lru_cache

from inventory.catalogue import CATALOGUE
from inventory.lists.draft import Draft
from inventory.sitefile.fields import Record
from inventory.sitefile.sources import assume

PASSIVE = re.compile(
    r"\b(?:patch ?(?:panel|feld|ing)|patch$|(?:fib(?:er|re)|copper|brush|blank|filler) ?(?:panel|tray|enclosure|plate)|"
    r"blanking|blank$|blindpanel|cable ?(?:manage|tray|organi[sz])\w*|cassette|keystone|odf|jack|bus ?plug|"
    r"tap ?off box|r?pdu|power (?:strip|distribution unit)|transfer switch|ats$)s?(?![a-z])"
)
# A word such as these outweighs a passive one: a patch server and a PDU gateway draw power.
ACTIVE = re.compile(r"\b(?:server|gateway|controller|monitor|router|(?<!transfer )switch|storage|host|node)s?\b")


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


@lru_cache(maxsize=10_000)
def _is_passive(*texts: str) -> bool:
    words = list(map(_words, texts))
    return any(map(PASSIVE.search, words)) and not any(map(ACTIVE.search, words))


def is_passive(device: Record) -> bool:
    """Patching, blanks and PDUs. A device's own name counts only if it has no type and no role."""
    kind, role = device.get("device_type", ""), device.get("role", "")
    return _is_passive(kind, role) if kind or role else _is_passive(device.get("name", ""))


@lru_cache(maxsize=10_000)
def profile_like(type_name: str) -> Record | None:
    """The catalogue's entry for the same server. Not for a rack-scale one, whose name may mean a tray or the rack."""
    words = f" {_words(type_name)} "
    for name, profile in CATALOGUE["server_profiles"].items():
        if f" {_words(name)} " in words and profile.get("nvlink_gpus", 0) <= profile["gpus"]:
            return profile
    return None


def define_types(draft: Draft) -> None:
    """Beside a floor and a table of types, a name that the table lacks is a slip, which validation reports."""
    contents = draft.contents("device_types", "rack_types")
    if not (draft.has_floor and contents["device_types"]):
        _define_device_types(draft, {kind.get("name") for kind in contents["device_types"]})
    if not (draft.has_floor and contents["rack_types"]):
        known = {kind.get("name") for kind in contents["rack_types"]} | CATALOGUE["rack_types"].keys()
        unknown = [rack for rack in draft.records("racks") if rack.get("rack_type") and rack["rack_type"] not in known]
        for rack in unknown:
            rack["x_rack_type"] = rack.pop("rack_type")
        if unknown:
            draft.reading.notes.append("The racks' types are not defined anywhere, so they are kept as x_rack_type.")


def _define_device_types(draft: Draft, known: set[str | None]) -> None:
    devices = defaultdict(list)
    for device in draft.records("devices"):
        if device.get("device_type") and device["device_type"] not in known:
            devices[device["device_type"]].append(device)
    for name, alike in devices.items():
        heights = [device["height_u"] for device in alike if device.get("height_u") is not None]
        # Its depth is not known, and this way it cannot clash with a device on the other face.
        kind = draft.add("device_types", {"name": name, "height_u": min(heights, default=1), "full_depth": False})
        if not heights:
            assume(kind, "height_u", "the list gives no height")
        if profile := profile_like(name):
            kind["gpus"] = profile["gpus"]
