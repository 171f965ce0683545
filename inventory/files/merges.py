"""A merged cell stores its value once, but means it in every row and column that it covers."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from inventory.files.grid import MAX_COLUMNS, Budget, Formatted, Grid


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int


def fill_merged(grid: Grid, merges: list[Area], budget: Budget) -> None:
    """Rows that hold nothing of their own stay out: a tall merge is one record, not several."""
    numbers = [number for number, _ in grid.rows]
    for area in merges:
        covered = grid.rows[bisect_left(numbers, area.top) : bisect_right(numbers, area.bottom)]
        if not covered or covered[0][0] != area.top or area.left >= len(covered[0][1]):
            continue
        first = covered[0][1]
        value, width = first[area.left], min(area.right + 1, MAX_COLUMNS) - area.left
        if value == "" or width < 1:
            continue
        budget.spend(grid.file, 0, len(covered) * (area.left + width))
        if width > 1 and first.count("") == len(first) - 1 and len(covered) == 1:
            grid.banners.add(area.top)
        if len(covered) > 1 and isinstance(value, float | Formatted):
            grid.repeated.setdefault(area.left, covered[1][0])
        for index in range(area.left, area.left + width) if len(covered) > 1 else ():
            grid.continued.setdefault(index, set()).update(number for number, _ in covered[1:])
        for _, cells in covered:
            cells += [""] * (area.left + width - len(cells))
            cells[area.left : area.left + width] = [value] * width
