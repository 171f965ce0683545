"""The opening and closing times of incidents."""

from inventory.files.dates import UNKNOWN_ZONE, read_time


def hours_between(opened: str, closed: str, order: str | None) -> float:
    """Raises ValueError where that would take a guess."""
    start, end = read_time(opened, order), read_time(closed, order)
    zones = {each.tzname() or "" for each in (start, end)}
    unknown = any(zone.startswith(UNKNOWN_ZONE) for zone in zones)
    if bool(start.tzinfo) != bool(end.tzinfo) or (len(zones) > 1 and unknown):
        raise ValueError("The time zones cannot be compared.")
    return (end - start).total_seconds() / 3600
