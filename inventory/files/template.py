"""The workbook to start from: every table, and a small made-up site that plans as it stands."""

from inventory.files.flattening import flatten
from inventory.files.workbook import SiteWorkbook
from inventory.sitefile.fields import Document

FIRST_SHEETS = (
    *("scenario", "halls", "positions", "builds", "racks"),
    *("power_nodes", "cooling_zones", "server_profiles", "rack_types"),
)
INTRODUCTION = (
    "Each sheet is one table, and each row one record. Replace the example rows, whose figures are made up.",
    "For a first plan, fill in scenario, halls, positions and builds. A sheet with no rows is simply not used.",
    "Dark headers are required. Select a header to see its unit and meaning. An empty limit is no limit.",
    "A cell may state another unit than its column's, such as 1.2 MW, 350 lb or 40 tons.",
    "A build may name hardware from Hallplan's catalogue, with no row in server_profiles or rack_types.",
)


def _positions(row: str, first: int, last: int) -> Document:
    place = {"hall": "Hall 1", "row": row, "first": first, "last": last}
    return place | {"feeds": [f"PDU {row}1", f"PDU {row}2"], "air_zone": "Air handlers", "max_kw": 45}


EXAMPLE: Document = {
    "site": "My site",
    "halls": [{"name": "Hall 1", "power_kw": 600, "cooling_kw": 600}],
    "power_nodes": [
        *({"name": f"UPS {side}", "capacity_kw": 560} for side in "12"),
        *({"name": f"PDU {row}{side}", "capacity_kw": 300, "parent": f"UPS {side}"} for row in "AB" for side in "12"),
    ],
    "cooling_zones": [{"name": "Air handlers", "units": 5, "unit_kw": 150, "spare_units": 1}],
    "positions": [
        _positions("A", 1, 12),
        _positions("B", 1, 5),
        {"hall": "Hall 1", "row": "B", "first": 6, "blocked": True},
        _positions("B", 7, 12),
    ],
    "server_profiles": [
        {"name": "8-GPU server", "gpus": 8, "gpu_watts": 700, "other_watts": 4000, "height_u": 8, "weight_kg": 130}
    ],
    "rack_types": [{"name": "48U rack", "height_u": 48, "weight_kg": 160, "overhead_watts": 500, "overhead_u": 4}],
    "racks": [
        {"name": "Network 1", "hall": "Hall 1", "row": "A", "number": 1, "power_kw": 8, "weight_kg": 450},
        {"name": "Storage 1", "hall": "Hall 1", "row": "B", "number": 1, "power_kw": 12.5, "weight_kg": 800},
    ],
    "scenario": {
        "name": "Fill the hall",
        "redundancy": True,
        "power_margin": 0.05,
        "builds": [{"name": "GPU rack", "server_profile": "8-GPU server", "rack_type": "48U rack", "max_servers": 4}],
    },
}


def template_workbook() -> bytes:
    tables = flatten(EXAMPLE, empty_tables=True)
    order = {name: place for place, name in enumerate(FIRST_SHEETS)}
    book = SiteWorkbook(sorted(tables, key=lambda flat: order.get(flat.table.name, len(order))))
    book.add_guide(INTRODUCTION)
    return book.finish()
