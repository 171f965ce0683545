"""Rack PDUs, the voltage at the racks, and the phase loads that racks state."""

from inventory.sitefile.candidate import Candidate
from inventory.sitefile.ratings import USUALLY_LINE_TO_NEUTRAL


def check_circuits(candidate: Candidate) -> None:
    for index, site in candidate.each("site", "rack_volts"):
        if site["rack_volts"] in USUALLY_LINE_TO_NEUTRAL:
            message = f"{site['rack_volts']} V is usually measured line to neutral."
            remedy = "Give it line to line, such as 400 for 230 or 415 for 240, or give each feed its volts and phases."
            candidate.report("site", index, "rack_volts", message, remedy)
    for index, pdu in candidate.each("rack_pdus"):
        if pdu.get("phases", 1) not in (1, 3):
            candidate.report("rack_pdus", index, "phases", "A cord has 1 phase or 3.", "Give 1 or 3.")
        if pdu.get("min_volts", 0) > pdu.get("max_volts", float("inf")):
            candidate.report("rack_pdus", index, "min_volts", "It is above max_volts.", "Correct one of the two.")
    for index, _ in candidate.each("rack_types", "pdu_count"):
        candidate.require("rack_types", index, {"pdu_count": "pdu"})
    for field, following in (("l1_kw", "l2_kw"), ("l2_kw", "l3_kw"), ("l3_kw", "l1_kw")):
        for index, _ in candidate.each("racks", field):
            candidate.require("racks", index, {field: following})
    for index, rack in candidate.each("racks", "l1_kw", "movable"):
        if rack["movable"]:
            message = "A rack with phase loads cannot move: they hold only for the circuits that it is on."
            candidate.report("racks", index, "movable", message, "Leave one or the other out.")
