"""From the wizard's answers to the records of a site file."""

import dataclasses
import re

from inventory.generator.halls import HallDesign, Tables, assemble, wire_hall
from inventory.sitefile.catalogue import display_name, suggested_build
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.lineups import LINEUPS, add_lineup
from inventory.sitefile.provenance import assume
from planner.editors.wizard.forms import DIMENSIONS, HallsForm

NETWORK_RACKS = {"name": "network", "power_kw": 15, "per_gpus": 256, "weight_kg": 450}


def hall_names(first: str, count: int) -> list[str]:
    """Counts on from the name's own number or letter, as in `DH08`, `DH09`, `DH10` or `Hall A`, `Hall B`."""
    if numbered := re.fullmatch(r"(.*?)([0-9]+)", first):
        stem, digits = numbered.groups()
        return [f"{stem}{int(digits) + step:0{len(digits)}}" for step in range(count)]
    if re.search(r"\b[A-Z]$", first) and ord(first[-1]) + count - 1 <= ord("Z"):
        return [first[:-1] + chr(ord(first[-1]) + step) for step in range(count)]
    return [first, *(f"{first} {number}" for number in range(2, count + 1))]


def halls_of(answers: Record) -> list[Tables]:
    shared = {field.name: answers[field.name] for field in dataclasses.fields(HallDesign) if field.name in answers}
    shared["liquid_rows"] = (answers["liquid_rows"] or answers["rows"]) if answers["liquid_kw"] else 0
    shared["air_neighbours"] = answers["air_neighbours"] or 1
    halls = [wire_hall(HallDesign(name=name, **shared)) for name in hall_names(answers["hall"], answers["halls"])]
    for hall in halls:
        hall["halls"][0] |= {name: answers[name] for name in DIMENSIONS}
        _mark_guesses(hall, answers)
    return halls


def _mark_guesses(hall: Tables, answers: Record) -> None:
    """Marks as assumed the generated ratings, and any default budget that the user left unchanged."""
    for name, field, table in (("power_kw", "power_kw", "power_nodes"), ("air_kw", "cooling_kw", "cooling_zones")):
        left_alone = answers[name] == HallsForm.base_fields[name].initial
        if left_alone:
            assume(hall["halls"][0], field, "the wizard's default")
        for record in hall[table]:
            if "parent" in record:
                for rating in sorted(record.keys() & {"capacity_kw", "capacity_lpm"}):
                    assume(record, rating, "the wizard's share of the hall's figure")
            elif left_alone and (table == "power_nodes" or record is hall[table][0]):  # The air plant comes first.
                assume(record, "capacity_kw", "the wizard's default")
    if answers["air_kw"] is None and hall["cooling_zones"]:
        assume(hall["cooling_zones"][0], "capacity_kw", "taken to match the power budget")


def site_of(answers: Record) -> Document:
    """With a scenario, if the answers name a server."""
    scenario = {"scenario": _scenario(answers)} if "server_profile" in answers else {}
    return assemble(answers.get("site") or answers["hall"], halls_of(answers), **scenario)


def _scenario(answers: Record) -> Record:
    key = answers["server_profile"]
    if lineup := LINEUPS.get(key):
        scenario = add_lineup({"name": f"Fill with {lineup.title}"}, key)
    else:
        most = {"max_servers": answers["max_servers"]} if answers["max_servers"] else {}
        scenario = {"name": f"Fill with {display_name(key)}", "builds": [suggested_build(key) | most]}
    if answers["throttle_on_failure"]:
        scenario["throttle_on_failure"] = True
    if answers["topology"] == "single":
        # No rack on one feed survives a failure, so asking for that would place none.
        scenario["redundancy"] = False
    if answers["power_margin"]:
        scenario["power_margin"] = answers["power_margin"]
    if answers["network_racks"] and "support" not in scenario:
        scenario["support"] = [NETWORK_RACKS | {"scope": "pod" if answers["rows_per_pod"] else "hall"}]
    return scenario
