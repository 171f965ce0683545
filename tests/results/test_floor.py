from planner.results.floor_plan import draw
from planner.runs.slices import hall_slices
from tests.runs.samples import site


def styles(piece):
    return [cell.contents.style for cell in draw(piece, ["b"])["cells"]]


def test_a_move_between_halls_shows_in_both():
    move = {"rack": "old", "hall": "South", "row": "A", "number": 2, "from": {"hall": "North", "row": "A", "number": 1}}
    pieces = hall_slices(site(), {"moves": [move]})
    assert styles(pieces["North"])[0] == "vacated"
    assert styles(pieces["South"]) == ["vacant", "moved"]


def test_only_reservations_that_hold_positions_are_drawn():
    held = [
        {"name": "two", "hall": "North", "row": "A", "first": 2, "last": 3},
        {"name": "power", "hall": "North", "power_kw": 5},
        {"name": "all", "hall": "South"},
    ]
    pieces = hall_slices(site() | {"reservations": held}, {})
    assert styles(pieces["North"]) == ["existing", "reserved", "reserved", "vacant", "vacant", "vacant", "blocked"]
    assert styles(pieces["South"]) == ["reserved"] * 2


def test_a_deep_hall_is_turned_and_not_mirrored():
    rows = [{"hall": "H", "row": str(row), "first": 1, "last": 2} for row in range(10)]
    floor = draw(hall_slices({"halls": [{"name": "H"}], "positions": rows}, {})["H"], [])
    shapes = {(cell.row, cell.number): cell.shape for cell in floor["cells"]}
    assert floor["turned"]
    # With north on the left, east is up.
    assert shapes["0", 1].x < shapes["1", 1].x
    assert shapes["0", 2].y < shapes["0", 1].y
    assert round(shapes["0", 1].width / shapes["0", 1].height) == 2
