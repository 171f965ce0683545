"""Timestamps to seconds. Whether the day or the month leads is known only once a whole file has been seen."""

import re
from functools import lru_cache

import numpy as np

from inventory.files.asking import Asker
from inventory.files.dates import DATE_ORDERS, MIXED, AmbiguousDate, order_of, read_day
from inventory.files.model import refuse
from inventory.readings.demand import DAY_SECONDS, FIRST_DAY, date_of
from inventory.sitefile.problems import shown

# Only differences between readings matter, so a name that several zones share does no harm.
ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2}
ZONE_HOURS |= {"eet": 2, "eest": 3, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8}
ZONE_HOURS |= {"pdt": -7, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}
CLOCK = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)?\s*(?:(?P<half>[ap])\.?m\.?)?\s*"
    rf"(?P<zone>{'|'.join(ZONE_HOURS)})?\s*(?:(?P<sign>[-+])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?",
    re.IGNORECASE,
)
STAMP = re.compile(rf"(?P<date>[^:]{{6,40}}?)(?:[\sT,_]+{CLOCK.pattern})?", re.IGNORECASE)
WHOLE_DATE = re.compile(r"\d{8}|.*\d\D+\d.*[a-z]{3}.*|.*[a-z]{3}.*\d\D+\d.*|.*\d\W*[a-z]{3,}\W*\d.*|\d+\D+\d+\D+\d+\D?")
NUMBER = re.compile(r"\d{5,19}(?:[.,]\d+)?")
EXCEL_DAYS, EXCEL_1970 = (30_000, 80_000), 25_569
EPOCH_SECONDS = 6e8, 4e9
# A reading's stamp is the number of its day among those seen, then this many bits for the second of that day.
SECOND_BITS = 17
MOST_DAYS = 2 ** (32 - SECOND_BITS) - 1
NO_STAMP = 2**32 - 1
ORDER = "date_order"

Day = tuple[str, int | None]  # as it is written, and its seconds ahead of UTC if it says


def split(text: str) -> tuple[Day, int] | None:
    """The day and the second of it. None for what is no time."""
    if NUMBER.fullmatch(text) and not (len(text) == 8 and text.isdecimal()):
        return _of_number(float(text.replace(",", ".")))
    if not ((found := STAMP.fullmatch(text)) and _is_date(found["date"])):
        return None
    hour, zone = int(found["hour"] or 0), None
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"] in "pP") if hour <= 12 else 99
    if found["sign"]:
        zone = int(found["sign"] + "1") * (int(found["hours"]) * 3600 + int(found["minutes"] or 0) * 60)
    elif found["zone"]:
        zone = ZONE_HOURS[found["zone"].lower()] * 3600
    second = hour * 3600 + int(found["minute"] or 0) * 60 + int(found["second"] or 0)
    return ((found["date"], zone), second) if second <= DAY_SECONDS else None


def _of_number(number: float) -> tuple[Day, int] | None:
    """Days as a spreadsheet counts them, or Unix time in seconds or in their thousandths, millionths or billionths."""
    if EXCEL_DAYS[0] < number < EXCEL_DAYS[1]:
        seconds, zone = round((number - EXCEL_1970) * DAY_SECONDS), None
    elif unix := [each for power in range(4) if EPOCH_SECONDS[0] < (each := number / 1000**power) < EPOCH_SECONDS[1]]:
        seconds, zone = int(unix[0]), 0
    else:
        return None
    return (date_of(seconds // DAY_SECONDS).isoformat(), zone), seconds % DAY_SECONDS


@lru_cache(maxsize=4096)
def _is_date(text: str) -> bool:
    try:
        return bool(WHOLE_DATE.fullmatch(text.lower()) and read_day(text))
    except ValueError as error:
        return isinstance(error, AmbiguousDate)


def is_time(text: str, *, numbers: bool = False) -> bool:
    """A number is taken for one only under a header that says so."""
    return (numbers or not NUMBER.fullmatch(text)) and split(text) is not None


class Calendar:
    """The days of one table."""

    def __init__(self, file: str, sheet: str | None) -> None:
        self.file, self.sheet = file, sheet
        self.days: dict[Day, int] = {}
        self.stamp = lru_cache(maxsize=2**17)(self._stamp)

    def _stamp(self, text: str) -> int:
        if (found := split(text)) is None:
            return NO_STAMP
        if len(self.days) >= MOST_DAYS:
            refuse(self.file, f"It has more than {MOST_DAYS:,} days.", "Export the last year.", sheet=self.sheet)
        return self.days.setdefault(found[0], len(self.days)) << SECOND_BITS | found[1]

    @property
    def zones(self) -> set[int | None]:
        return {zone for _, zone in self.days}

    def starts(self, asker: Asker) -> np.ndarray | None:
        """The second at which each day starts. None while a question is open."""
        texts = [text for text, _ in self.days]
        if (order := order_of(texts)) == MIXED:
            message = "Some dates have the day first, and others the month."
            refuse(self.file, message, "Write them all like 2027-04-01.", sheet=self.sheet)
        try:
            days = [read_day(text, order) for text in texts]
        except AmbiguousDate as doubt:
            labels = tuple(DATE_ORDERS.values())
            if not (order := asker.ask_choice(ORDER, "Dates are written", DATE_ORDERS, "", str(doubt), labels=labels)):
                remedy = f"Say which comes first (answer key: {ORDER})."
                asker.fault(f"The date {shown(doubt)}", remedy, file=self.file, sheet=self.sheet)
                return None
            days = [read_day(text, order) for text in texts]
        ahead = np.array([zone or 0 for _, zone in self.days], np.int64)
        return np.array([(day - FIRST_DAY).days for day in days], np.int64) * DAY_SECONDS - ahead


def seconds_of(stamps: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return starts[stamps >> SECOND_BITS] + (stamps & (2**SECOND_BITS - 1))
