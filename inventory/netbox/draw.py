"""What a device may draw, going by its ports. An unknown draw is never zero."""

from typing import NamedTuple

from inventory.netbox.items import Item


class Draw(NamedTuple):
    """`why` is empty for a figure that is stated."""

    watts: float
    why: str = ""


PASSES_ON = Draw(0, "it passes power on to devices that are counted themselves")
IS_PASSIVE = Draw(0, "its name or role says that it is passive")
IN_CHASSIS = Draw(0, "it has no power port, so it is part of its chassis' draw")
BY_RATING = "the rating of its power supplies, less one spare if it has several"
BY_HEIGHT = "a guess by its height"


def allocated_watts(ports: list[Item]) -> float:
    return sum(port.number("allocated_draw", "W") or 0 for port in ports)


def by_rating(ports: list[Item]) -> Draw | None:
    ratings = sorted(filter(None, (port.number("maximum_draw", "W") for port in ports)))
    return Draw(sum(ratings[:-1]) or ratings[0], BY_RATING) if ratings else None
