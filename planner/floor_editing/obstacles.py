"""The rectangles that cover selected positions."""

from collections.abc import Iterator

from inventory.sitefile.geometry import TOLERANCE_M, Box, HallFloor


def covers(floor: HallFloor, row: str, numbers: set[int]) -> Iterator[Box]:
    """Positions are covered together only where their boxes make one rectangle, so no neighbour is caught."""
    cover = None
    for box in (floor.positions[row, number] for number in sorted(numbers)):
        joined = cover and _joined(cover, box)
        if cover and not joined:
            yield cover
        cover = joined or box
    if cover:
        yield cover


def _joined(box: Box, following: Box) -> Box | None:
    if (box.y_m, box.depth_m) == (following.y_m, following.depth_m) and abs(box.east_m - following.x_m) < TOLERANCE_M:
        return box._replace(width_m=round(following.east_m - box.x_m, 4))
    if (box.x_m, box.width_m) == (following.x_m, following.width_m) and abs(box.south_m - following.y_m) < TOLERANCE_M:
        return box._replace(depth_m=round(following.south_m - box.y_m, 4))
    return None
