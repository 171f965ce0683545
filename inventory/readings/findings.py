"""What an import of readings tells its user about them."""

from collections.abc import Callable, Iterator, Mapping

from inventory.files.asking import counted, listed
from inventory.readings.demand import STEP_SECONDS, Demand, date_of
from inventory.readings.steps import Flaws, first_and_last_step, steps_missing

AT_PEAK = "In a gap a rack counts at its own peak, never as zero."


def hours(steps: int) -> str:
    return f"{steps * STEP_SECONDS / 3600:,.2f}".rstrip("0").rstrip(".") + " h"


def findings(demands: Mapping[str, Demand], flaws: Mapping[str, Flaws]) -> Iterator[str]:
    def told(title: str, amounts: Mapping[str, int], spell: Callable[[int], str], outcome: str) -> Iterator[str]:
        if most := sorted((rack for rack in amounts if amounts[rack]), key=lambda rack: -amounts[rack]):
            each = listed(f"{rack} ({spell(amounts[rack])})" for rack in most)
            yield f"{title} in {counted(len(most), 'rack')}: {each}. {outcome}"

    def of(flaw: str) -> dict[str, int]:
        return {rack: getattr(found, flaw) for rack, found in flaws.items()}

    if demands:
        ends = [step for demand in demands.values() for step in first_and_last_step(demand)]
        first, last = min(ends), max(ends)
        yield from told(
            "Gaps", {rack: steps_missing(each, first, last) for rack, each in demands.items()}, hours, AT_PEAK
        )
    yield from told("A feed's readings are missing", of("half_read_steps"), hours, "That is a gap of the whole rack.")
    yield from told("Stuck meters", of("stuck_steps"), hours, "A figure that stays the same for a day is a gap.")
    yield from told("Duplicates", of("duplicates"), "{:,}".format, "Of readings for one time, the highest is taken.")
    yield from told("Negative or impossible readings", of("impossible"), "{:,}".format, "They are gaps.")
    yield from told("Counters that fall back", of("resets"), "{:,}".format, "The time around each fall is a gap.")
    if days := sorted({day for found in flaws.values() for day in found.clock_days}):
        yield (
            f"The clock seems to change on {listed(map(date_of, days))}. "
            "An hour that is skipped is a gap. Of an hour that comes twice, the higher readings are taken."
        )
