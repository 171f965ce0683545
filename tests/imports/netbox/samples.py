"""A small made-up NetBox, as its CSV exports and as its REST API gives it."""

import json

from inventory.files.model import SourceFile
from inventory.netbox import files
from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate

RACKS = """\
Name,Site,Location,Status,Facility ID,Tenant,Role,Type,Height,Devices,ID
A01,Oslo,Hall 1,Active,,,Compute,,42U,2,1
A02,Oslo,Hall 1,Available,,,None,,42U,0,2
Closet,Bergen,,Active,,,,,12U,0,3
"""
DEVICES = """\
Name,Status,Tenant,Site,Location,Rack,Role,Manufacturer,Type,ID,Parent Device,Position,Rack face
web1,Active,,Oslo,Hall 1,A01,Server,Acme,S1,1,,10.5,Front
Unnamed device,Active,,Oslo,Hall 1,A01,PDU,Acme,P1,2,,,
"""
FEEDS = """\
Name,Power Panel,Rack,Status,Type,Supply,Voltage,Amperage,Phase,ID,Site,Max Utilization
1,PA,A01,Active,Primary,AC,415,60,Three-phase,1,Oslo,80%
1,PB,A01,Active,Redundant,AC,415,60,Three-phase,2,Oslo,80%
2,PA,A02,Active,Primary,AC,415,60,Three-phase,3,Oslo,80%
2,PB,A02,Active,Redundant,AC,415,60,Three-phase,4,Oslo,80%
"""
TYPES = """\
manufacturer: Acme
model: S1
u_height: 1.5
is_full_depth: true
weight: 50
weight_unit: lb
power-ports:
- {name: PSU1, maximum_draw: 800}
- {name: PSU2, maximum_draw: 800}
---
manufacturer: Acme
model: P1
u_height: 0
is_full_depth: false
power-ports:
- {name: Inlet, allocated_draw: 22000}
"""


def exports(**changed):
    texts = {"racks": RACKS, "devices": DEVICES, "feeds": FEEDS, "types": TYPES} | changed
    return [
        SourceFile(f"{name}.{'yaml' if name.endswith('types') else 'csv'}", text.encode())
        for name, text in texts.items()
        if text is not None
    ]


def read(answers=None, **changed):
    return files.read(exports(**changed), answers or {})


def site_of(reading):
    assert reading.problems == []
    return resolve(validate(reading.document))


def named(document, table):
    return {record["name"]: record for record in document[table]}


def api_lists():
    site, hall = {"id": 7, "name": "Oslo", "slug": "oslo"}, {"id": 5, "name": "Hall 1"}
    acme = {"id": 1, "name": "Acme"}
    server, pdu = {"id": 1, "manufacturer": acme, "model": "S1"}, {"id": 2, "manufacturer": acme, "model": "P1"}
    here = {"site": site, "location": hall, "status": {"value": "active", "label": "Active"}}
    racks = [{"id": 1, "name": "A01"}, {"id": 2, "name": "A02"}]
    panels = [{"id": 1, "name": "PA"}, {"id": 2, "name": "PB"}]
    circuit = {"voltage": 415, "amperage": 60, "max_utilization": 80, "phase": {"value": "three-phase"}}
    device = {**here, "rack": racks[0], "config_context": {"snmp": "a secret"}}
    return {
        "sites": [site, {"id": 8, "name": "Bergen", "slug": "bergen"}],
        "locations": [{**hall, "site": site, "parent": None}],
        "racks": [
            {**racks[0], **here, "u_height": 42, "device_count": 2, "role": {"id": 1, "name": "Compute"}},
            {**racks[1], **here, "u_height": 42, "device_count": 0, "status": {"value": "available"}},
        ],
        "devices": [
            {"id": 1, "name": "web1", **device, "device_type": server, "position": 10.5, "face": {"value": "front"}}
            | {"role": {"id": 1, "name": "Server"}},
            {"id": 2, "name": None, **device, "device_type": pdu, "role": {"id": 2, "name": "PDU"}},
        ],
        "device-types": [
            {**server, "u_height": 1.5, "is_full_depth": True, "weight": 50.0, "weight_unit": {"value": "lb"}},
            {**pdu, "u_height": 0.0, "is_full_depth": False},
        ],
        "power-port-templates": [{"id": n, "device_type": server, "maximum_draw": 800} for n in (1, 2)],
        "power-panels": [{**panel, "site": site} for panel in panels],
        "power-feeds": [
            {"id": 2 * r + p + 1, "name": str(r + 1), "rack": rack, "power_panel": panel, **circuit}
            | {"type": {"value": ("primary", "redundant")[p]}, "status": here["status"]}
            for r, rack in enumerate(racks)
            for p, panel in enumerate(panels)
        ],
    }


def api_files(lists):
    return [
        SourceFile(f"{kind}.json", json.dumps({"count": len(results), "results": results}).encode())
        for kind, results in lists.items()
    ]


def devices(*rows):
    """Each row is `name,rack,role,type`, and may add a status."""
    lines = ["Name,Rack,Role,Type,Status,Site,Location,Manufacturer,Tenant,ID"]
    lines += [f"{row}{',Active' * (row.count(',') == 3)},Oslo,Hall 1,Acme,,{n}" for n, row in enumerate(rows, 1)]
    return "\n".join(lines) + "\n"


def ports(*rows):
    """Each row is `device,maximum,allocated`. A device's name that comes again is a namesake's."""
    return "Name,Device,Maximum draw (W),Allocated draw (W)\n" + "".join(f"In,{row}\n" for row in rows)


def kind(model, height_u, outlets=0, more=""):
    sockets = "power-outlets:\n" * bool(outlets) + "".join(f"- {{name: O{n}}}\n" for n in range(outlets))
    return f"---\nmanufacturer: Acme\nmodel: {model}\nu_height: {height_u}\n{sockets}{more}"


UNCOUNTED_RACKS = RACKS.replace(",Devices,", ",Other,")
