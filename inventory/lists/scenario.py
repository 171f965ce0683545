"""The server to plan, as a scenario that can be planned at once."""

from collections.abc import Sequence

from inventory.files import asking
from inventory.files.asking import Asker
from inventory.generator.halls import Topology
from inventory.lists.device_kinds import peak_watts
from inventory.sitefile.catalogue import CATALOGUE, DEFAULT_BUILD, suggested_build
from inventory.sitefile.fields import Document, Record

USUAL_RACK = "the usual one for that server"
KEYS = ("server_profile", "rack_type", "redundancy", "replace_cabinets")


def add_scenario(asker: Asker, document: Document, name: str, topology: Topology | None = None) -> Record:
    """Returns the server's profile. Call it once the positions are complete, since it asks about their cabinets."""
    profiles, topic = CATALOGUE["server_profiles"], asking.SERVERS
    help, default = "From the catalogue. You can add your own later.", DEFAULT_BUILD["server_profile"]
    server = asker.ask_choice("server_profile", "Server to plan", profiles, default, help, topic=topic)
    frames = (USUAL_RACK, *CATALOGUE["rack_types"])
    frame = asker.ask_choice("rack_type", "Rack for new servers", frames, USUAL_RACK, "", topic=topic)
    # No rack on one feed survives a failure, so asking for that would place none.
    help, survives = "With yes, a new rack needs redundant feeds.", not topology or topology.feeds > 1
    redundancy = asker.ask_yes("redundancy", "Survive any one power failure", survives, help, topic=asking.POWER)
    build = suggested_build(server)
    build["name"] = "New servers"  # The same whatever the server, so that another import replaces it.
    if frame != USUAL_RACK:
        build["rack_type"] = frame
    document["scenario"] = {"name": name, "redundancy": redundancy, "builds": [build]}
    asker.accept("replace_cabinets")
    if any(span.get("cabinet_u") or span.get("cabinet_max_kg") for span in document.get("positions", ())):
        help = "With no, a free cabinet's height and load rating hold. With yes, a plan lists those to replace."
        replaces = asker.ask_yes("replace_cabinets", "Replace cabinets that are too small", False, help, topic=topic)
        if replaces or asker.is_changed("replace_cabinets"):
            document["scenario"]["replace_cabinets"] = replaces or None
    return profiles[server]


def warn_if_nothing_fits(asker: Asker, profile: Record, free: Sequence[Record]) -> None:
    """`free` are the spans on which no rack stands."""
    if not free:
        return
    name, server_kw = profile["name"], peak_watts(profile) / 1000
    limits = [span.get("max_kw") for span in free]
    if None not in limits and (most := max(limit or 0 for limit in limits)) < server_kw:
        asker.reading.warnings.append(
            f"No free position has more than {most:g} kW, and one {name} needs {server_kw:g} kW, so a plan will place "
            "none. Add positions with more power, or choose another server."
        )
    if profile.get("liquid_share") and not any(span.get("liquid_zone") for span in free):
        asker.reading.warnings.append(
            f"A {name} needs liquid cooling, and no free position has any, so a plan will place none. Give a hall's "
            "liquid cooling, or choose another server."
        )
