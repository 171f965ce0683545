import itertools

from inventory.sitefile.geometry import Box, floor_plans, position_centres


def site(hall=None, rows=(), positions=None):
    runs = positions or [{"row": row, "first": 1, "last": 3} for row in "ABC"]
    return {
        "halls": [{"name": "H", **(hall or {})}],
        "rows": [{"hall": "H", **row} for row in rows],
        "positions": [{"hall": "H", **run} for run in runs],
    }


def test_rows_alternate_across_hot_and_cold_aisles():
    floor = floor_plans(site())["H"]
    assert [(row.facing, row.box.y_m) for row in floor.rows.values()] == [
        ("north", 1.8),
        ("south", 4.2),
        ("north", 7.2),
    ]
    assert floor.positions["B", 3] == Box(3, 4.2, 0.6, 1.2)
    assert (floor.width_m, floor.depth_m) == (5.4, 10.2)


def test_row_pitch_replaces_the_aisles():
    floor = floor_plans(site({"row_pitch_m": 2.5}))["H"]
    assert [row.box.y_m for row in floor.rows.values()] == [1.8, 4.3, 6.8]


def test_real_widths_skipped_numbers_and_typed_coordinates():
    runs = [
        {"row": "A", "first": 1, "last": 2, "width_m": 0.8},
        {"row": "A", "first": 5},
        {"row": "A", "first": 6, "last": 7, "x_m": 20, "y_m": 3},
    ]
    boxes = floor_plans(site(positions=runs))["H"].positions
    assert [box[:3] for box in boxes.values()] == [
        (1.8, 1.8, 0.8),
        (2.6, 1.8, 0.8),
        (4.6, 1.8, 0.6),
        (20, 3, 0.6),
        (20.6, 3, 0.6),
    ]


def test_a_row_that_faces_sideways_runs_south():
    floor = floor_plans(site(rows=[{"name": "A", "facing": "west"}]))["H"]
    assert floor.positions["A", 2] == Box(1.8, 2.4, 1.2, 0.6)
    assert [(row.facing, row.box.x_m) for row in floor.rows.values()] == [("west", 1.8), ("east", 4.2), ("west", 7.2)]


def test_positions_without_coordinates_never_overlap():
    for facings in itertools.product(["north", "south", "east", "west"], repeat=3):
        rows = [{"name": name, "facing": facing} for name, facing in zip("ABC", facings, strict=True)]
        runs = [{"row": row, "first": 1, "last": last} for row, last in zip("ABC", (12, 2, 12), strict=True)]
        floor = floor_plans(site(rows=rows, positions=runs))["H"]
        for place, box in floor.positions.items():
            floor.obstacles = {"itself": box}
            assert list(floor.obstructed()) == [place], facings


def test_halls_stand_side_by_side_unless_placed():
    document = site()
    document["halls"] += [{"name": "next"}, {"name": "far", "x_m": 900, "y_m": 50}]
    document["positions"] += [{"hall": hall, "row": "A", "first": 1} for hall in ("next", "far")]
    centres = position_centres(document)
    assert [centres[hall, "A", 1] for hall in ("H", "next", "far")] == [(2.1, 2.4), (17.5, 2.4), (902.1, 52.4)]
