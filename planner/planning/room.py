"""How much room a site has left today, and how many more racks of one kind fit. Needs no Django.

A *kind* of rack is the catalogue's `server_profile` with its `servers`, or any other rack's `power_kw`, `weight_kg`
and `liquid_share`.
"""

from typing import Any

from inventory.sitefile.catalogue import CATALOGUE, DEFAULT_BUILD, display_name, suggested_build
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from optimizer.site.words import counted
from planner.planning.premises.statement import rests_on
from planner.planning.questions import planning_document
from planner.planning.scenarios import free_name

USUAL_KIND = {"server_profile": DEFAULT_BUILD["server_profile"], "servers": DEFAULT_BUILD["max_servers"]}
# The search for racks gets this long, and a second more for so many positions.
SECONDS, POSITIONS_A_SECOND = 2, 3_000


def kind_of(profile: str, servers: int | None) -> Record:
    """Without `servers`, a rack as full as it usually is."""
    return {"server_profile": profile, "servers": servers or suggested_build(profile)["max_servers"]}


def title_of(kind: Record) -> str:
    """Follows "racks of"."""
    if "server_profile" in kind:
        return f"{counted(kind['servers'], 'server')} ({display_name(kind['server_profile'])})"
    cooling = f"{kind['liquid_share']:.0%} to liquid" if kind["liquid_share"] else "air-cooled"
    return f"{kind['power_kw']:,g} kW, {cooling}"


def seconds_for(site: Document) -> float:
    positions = sum(span.get("last", span["first"]) - span["first"] + 1 for span in site.get("positions", ()))
    return SECONDS + positions / POSITIONS_A_SECOND


def answer(site: Document, options: Record, control: dict[str, Any]) -> Document:
    """`options` has the `kind` and the `day`. What cannot be worked out is said in `unknown` or in `stop`."""
    from optimizer.jobs import Unplannable, plan_site, room_on_site

    try:
        room = room_on_site(resolve(site | {"scenario": {"on": options["day"]}}))
    except (InvalidSite, Unplannable) as error:
        return {"unknown": str(error).splitlines()[0], "halls": []}
    try:
        document = planning_document(validate(_with_kind(site, options["kind"], options["day"])))
        plan = plan_site(document, **control)
    except (InvalidSite, Unplannable) as error:
        unknown = {"more_racks": None, "stop": str(error).splitlines()[0]}
        return room | unknown | {"halls": [hall | unknown for hall in room["halls"]]}
    racks = {hall["hall"]: hall["gpu_racks"] for hall in plan["halls"]}
    stops = {stop["hall"]: stop["sentence"] for stop in reversed(plan["next_server"])}
    return room | {
        "more_racks": sum(racks.values()),
        "proven": plan["status"] == "optimal",
        "stop": next((stop["sentence"] for stop in plan["next_server"]), ""),
        "qualifier": rests_on(document, plan)["qualifier"],
        "halls": [
            hall | {"more_racks": racks[hall["hall"]], "stop": stops.get(hall["hall"], "")} for hall in room["halls"]
        ],
    }


def _with_kind(site: Document, kind: Record, day: str) -> Document:
    if "server_profile" in kind:
        build = suggested_build(kind["server_profile"]) | dict.fromkeys(("min_servers", "max_servers"), kind["servers"])
    else:
        site, build = _with_any_rack(site, kind)
    return site | {"format": 2, "scenario": {"on": day, "builds": [build]}}


def _with_any_rack(site: Document, kind: Record) -> tuple[Document, Record]:
    """It is planned as one server that fills a cabinet. It holds no GPUs, so no pod limits it."""
    tables = {table: site.get(table, []) for table in ("server_profiles", "rack_types")}
    name = free_name("this rack", {*(each["name"] for table in tables.values() for each in table), *CATALOGUE})
    server = {"name": name, "gpus": 1, "gpu_watts": 0, "other_watts": kind["power_kw"] * 1000, "height_u": 1}
    server |= {"weight_kg": kind["weight_kg"], "liquid_share": kind["liquid_share"]}
    spans = [{key: value for key, value in span.items() if key != "pod"} for span in site.get("positions", ())]
    site = site | {
        "server_profiles": [*tables["server_profiles"], server],
        "rack_types": [*tables["rack_types"], {"name": name, "height_u": 1, "weight_kg": 0}],
        "positions": spans,
        "pods": [],
    }
    return site, {"name": name, "server_profile": name, "rack_type": name}
