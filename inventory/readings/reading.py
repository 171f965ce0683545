"""Reads meter exports against a site. Nothing is guessed that could make a load look smaller than it is."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO

import numpy as np

from inventory.files.asking import Asker, check_answers, counted, listed
from inventory.files.model import Answers, Reading, refuse
from inventory.readings.demand import STEP_SECONDS, Demand
from inventory.readings.findings import findings
from inventory.readings.meters import (
    APPARENT,
    CURRENT,
    ENERGY,
    MEASURES,
    NAMED,
    UNITS,
    Meter,
    Point,
    Racks,
    common_words,
    is_other_quantity,
    is_qualifier,
)
from inventory.readings.samples import MOST_READINGS, Samples
from inventory.readings.sources import tables_in
from inventory.readings.steps import LONGEST_INTERVAL, Choices, Flaws, rack_demand, series_of
from inventory.readings.times import seconds_of
from inventory.sitefile.fields import Document
from inventory.sitefile.positions import SpanIndex
from inventory.sitefile.problems import InvalidSite, did_you_mean, shown

NAMES_ASKED = 20
# A rack's peak outside these multiples of what it states points to a wrong unit.
PLAUSIBLE = 0.01, 10
SHAPES = "Give a header, then rows of a time, a rack and a reading; or of a time and a column for each rack."
PHASES = {"1": "Of one phase, or of each phase in a reading of its own", "3": "Of each line of a three-phase feed"}
Source = tuple[Samples, Meter, Point]


@dataclass
class Metered(Reading):
    """With any problem there are no `demands`. `coarse` are the racks whose readings are over 15 minutes apart."""

    demands: dict[str, Demand] = field(default_factory=dict)
    meters: dict[str, list[str]] = field(default_factory=dict)  # of each rack, with their units
    coarse: set[str] = field(default_factory=set)
    in_utc: bool = False


def read_readings(
    files: Iterable[tuple[str, IO[bytes]]],
    site: Document,
    answers: Answers,
    *,
    strict: bool = True,
    on_progress: Callable[[str], object] = lambda phase: None,
) -> Metered:
    """Each file is a name and a stream that can seek. Unless `strict`, an answer need not fit a question."""
    reader = _Reader(site, answers, on_progress)
    try:
        reader.read(files)
    except InvalidSite as error:
        reader.found.problems += error.problems
    if strict and not reader.found.problems:
        check_answers(reader.found, answers)
    if reader.found.problems:
        reader.found.demands = {}
    return reader.found


class _Reader:
    def __init__(self, site: Document, answers: Answers, on_progress: Callable[[str], object]) -> None:
        self.found, self.racks, self.answers, self.on_progress = Metered(), Racks(site), answers, on_progress
        self.spans = SpanIndex(site.get("positions", ()))
        self.asker = Asker(self.found, answers)
        self.asker.accept("encoding")
        self.left_out: dict[str, list[str]] = defaultdict(list)  # racks, by the reason

    def read(self, files: Iterable[tuple[str, IO[bytes]]]) -> None:
        found, tables = self.found, list(self._tables(files))
        if not tables:
            refuse(", ".join(found.files), "No readings were found.", SHAPES)
        starts = {table: table.calendar.starts(self.asker) for table in tables}
        self._check_clocks({zone for table in tables for zone in table.calendar.zones})
        feeds = self._feeds(self._sources(tables))
        sizes = {point.unit: 0.0 for each in feeds.values() for sources in each for _, _, point in sources}
        sizes = {unit: self._size(unit) for unit in sizes}
        if found.problems:
            return
        flaws = {rack: Flaws() for rack in feeds}
        for index, (rack, each) in enumerate(feeds.items()):
            self.on_progress(f"Working out each rack's demand: {index:,} of {len(feeds):,}")
            series = []
            for sources in each:
                pieces = [
                    (seconds_of(stamps, starts[table]), figures * sizes[point.unit])  # type: ignore[arg-type]
                    for table, meter, point in sources
                    for stamps, figures in table.pieces.pop(meter)
                ]
                seconds, figures = map(np.concatenate, zip(*pieces, strict=True))
                is_energy = UNITS[sources[0][2].unit][0] == ENERGY
                series.append(series_of(seconds, figures, is_energy, self._choices(rack), flaws[rack]))
            self._keep(rack, rack_demand(series, flaws[rack]), flaws[rack])
            named = (f"{meter} {meter.heading}".strip() + f" [{point.unit}]" for one in each for _, meter, point in one)
            found.meters[rack] = list(dict.fromkeys(named))
        for why, racks in self.left_out.items():
            found.warnings.append(f"Left out, as {why}: {counted(len(racks), 'rack')}, {listed(racks)}.")
        found.warnings += findings(found.demands, flaws)
        if not found.demands and not found.problems:
            remedy = " ".join(found.warnings) or SHAPES
            refuse(", ".join(found.files), "No rack of the site has readings that can be used.", remedy)

    def _tables(self, files: Iterable[tuple[str, IO[bytes]]]) -> Iterator[Samples]:
        found = self.found
        for name, stream in files:
            found.files.append(name)
            for table in tables_in(name, stream, self.answers.get("encoding", ""), self.racks.mentioned):
                if table.layout is None:
                    found.warnings.append(f"{table.sheet or table.file} was not read: it has no table of readings.")
                    continue
                samples = Samples(table, table.layout, self.asker, MOST_READINGS - found.rows_read)
                for count in samples.read():
                    self.on_progress(f"Reading the files: {found.rows_read + count:,} readings")
                found.rows_read += samples.count
                found.notes += samples.notes()
                yield samples

    def _check_clocks(self, zones: set[int | None]) -> None:
        self.found.in_utc = None not in zones
        if None in zones and len(zones) > 1:
            message = "Some times state their zone and others do not, so they cannot be lined up."
            self.asker.fault(message, "Export them all alike.", file=", ".join(self.found.files))
        elif len(zones) > 1:
            self.found.notes.append("The clock changes within the readings. Each time was taken with its own offset.")

    def _sources(self, tables: list[Samples]) -> Iterator[Source]:
        unknown, others = dict[str, None](), dict[str, None]()
        for table in tables:
            harmless = common_words(meter.name for meter in table.pieces)
            a_is_feed = any("(b)" in f"{meter.name} {meter.heading}".lower() for meter in table.pieces)
            for meter, pieces in table.pieces.items():
                is_named = meter.name in self.racks.records
                if is_other_quantity(meter.heading) or (not is_named and is_other_quantity(meter.name)):
                    others[meter.heading if is_other_quantity(meter.heading) else meter.name] = None
                    continue
                point = self.racks.point(meter, harmless, a_is_feed=a_is_feed)
                if point is None and (rack := self._rack_for(meter, asks=len(unknown) < NAMES_ASKED)):
                    point = self.racks.point(meter, harmless, a_is_feed=a_is_feed, rack=rack)
                if point is None:
                    unknown[shown(str(meter)) or "(no name)"] = None
                elif point.unit == "?":
                    others[f"readings in {shown(meter.unit)}"] = None
                elif pieces and (point.unit or is_qualifier(meter.heading) or len(table.layout.values) == 1):
                    yield table, meter, point
                else:
                    others[meter.heading] = None
        if others:
            self.found.notes.append(f"Not taken for power, and so not read: {listed(others)}.")
        if unknown:
            self.found.warnings.append(
                f"Unknown racks: no rack fits {counted(len(unknown), 'meter')}: {listed(unknown)}."
            )

    def _rack_for(self, meter: Meter, *, asks: bool) -> str:
        key = f"rack:{meter}"
        if not (asks or self.asker.is_answered(key)):
            return ""
        rack = self.asker.ask_text(key, f"The rack of '{shown(str(meter))}'", "", "", topic="Unknown racks")
        if rack and rack not in self.racks.records:
            remedy = did_you_mean(rack, self.racks.records) + "Give a rack's name, or nothing to leave the meter out."
            self.asker.fault(f"The site has no rack '{shown(rack)}'.", remedy, field=key)
            return ""
        return rack

    def _feeds(self, sources: Iterable[Source]) -> dict[str, list[list[Source]]]:
        """For each rack, what is to be added up. Each part has the meters of its best measure."""
        racks: dict[str, dict[tuple[str, ...], list[Source]]] = defaultdict(lambda: defaultdict(list))
        for source in sources:
            racks[source[2].rack][source[2].feed].append(source)
        usual = max((len({feed[:1] for feed in parts} - {()}) for parts in racks.values()), default=0)
        chosen = {}
        for rack, parts in racks.items():
            # A total stands for its parts.
            feeds = [feed for feed in parts if not any(feed[:length] in parts for length in range(len(feed)))]
            if feeds[0] and self._lacks_a_feed(rack, feeds, usual):
                self.left_out["only some of its feeds have a meter"].append(rack)
            else:
                chosen[rack] = [self._best(parts[feed]) for feed in feeds]
        return chosen

    def _lacks_a_feed(self, rack: str, feeds: list[tuple[str, ...]], usual: int) -> bool:
        record, metered = self.racks.records[rack], {feed[0] for feed in feeds}
        span = self.spans.find(record["hall"], record["row"], record["number"]) or {}
        wired = len(record.get("feeds") or span.get("feeds", ())) or usual
        # The name of a device says nothing of feeds, but the other racks may have two such devices.
        if NAMED in metered or len(metered) >= (wired if is_qualifier(f"feed {feeds[0][0]}") else min(wired, usual)):
            return False
        options = {"part": "Miss a part of its draw: leave the rack out", "all": "Measure all of its draw"}
        return self._choose("feeds", "Meters on only some of a rack's feeds", options, "part", "") == "part"

    def _best(self, sources: list[Source]) -> list[Source]:
        def rank(source: Source) -> tuple[int, bool]:
            return MEASURES.index(UNITS[source[2].unit][0]), source[2].is_maximum

        def unit_of(table: Samples, meter: Meter) -> str:
            # Where each cell has its unit, a zero may lack one.
            stated = [point.unit for _, _, point in sources if point.unit]
            is_zero = not any(np.nansum(figures) for _, figures in table.pieces[meter])
            return stated[0] if stated and is_zero else self._unit(meter)

        united = [(table, meter, at._replace(unit=at.unit or unit_of(table, meter))) for table, meter, at in sources]
        best = min(map(rank, united))
        return [source for source in united if rank(source) == best]

    def _unit(self, meter: Meter) -> str:
        about = f"Nothing says which unit '{shown(f'{meter} {meter.heading}'.strip())}' is in."
        return self._choose("unit", "Readings with no unit are in", {unit: unit for unit in UNITS}, "", about) or "W"

    def _size(self, unit: str) -> float:
        """In W or Wh."""
        measure, size = UNITS[unit]
        if measure not in (CURRENT, APPARENT):
            return size
        about = "At 1, the load is never taken too low."
        factor = self.asker.ask_number("power_factor", "Power factor", "", 1, about, most=1)
        if factor < 0.5:
            self.asker.fault("The power factor is below 0.5.", "Give one from 0.5 to 1.", field="power_factor")
        if measure == APPARENT:
            return size * factor
        about = "Line to neutral for the amps of one phase, and line to line for a three-phase feed."
        if not (volts := self.asker.ask_optional("volts", "Voltage", "V", None, about, most=1500)):
            self.asker.fault("Readings in amps need a voltage.", "State it (answer key: volts).", field="volts")
        phases = self._choose("phases", "The amps are", PHASES, "", "Readings in amps may be of one phase or of three.")
        return factor * (volts or 0) * (math.sqrt(3) if phases == "3" else 1)

    def _choose(self, key: str, label: str, options: dict[str, str], default: str, about: str) -> str:
        """With no default, it must be answered."""
        is_first = key not in self.asker.asked
        answer = self.asker.ask_choice(key, label, options, default, about, labels=tuple(options.values()))
        if not answer and is_first:
            self.asker.fault(about, f"Choose one of {', '.join(options)} (answer key: {key}).", field=key)
        return answer

    def _choices(self, rack: str) -> Choices:
        def adds_repeats() -> bool:
            options = {"add": "Are feeds: add them up", "highest": "Are repeats: take the highest"}
            about = f"Rack {rack} has several readings for many of its times, and nothing tells them apart."
            return self._choose("repeats", "Readings of one rack at one time", options, "", about) == "add"

        def is_running_total(seems_so: bool) -> bool:
            options = {"total": "Running totals", "interval": "The energy of each interval"}
            asked = (question.default for question in self.found.questions if question.key == "energy")
            default = next(asked, "total" if seems_so else "interval")
            answer = self._choose("energy", "Readings of energy are", options, default, "")
            return answer == "total" if self.asker.is_answered("energy") else seems_so

        def trusts_constant() -> bool:
            options = {"stuck": "Is stuck: take that time as a gap", "right": "Is right"}
            return self._choose("constant", "A meter that reads the same for a day", options, "stuck", "") == "right"

        return Choices(adds_repeats, is_running_total, trusts_constant)

    def _keep(self, rack: str, demand: Demand | None, flaws: Flaws) -> None:
        stated = self.racks.records[rack].get("power_kw")
        if flaws.interval > LONGEST_INTERVAL:
            self.left_out["readings more than an hour apart hide the peak"].append(rack)
        elif demand is None:
            self.left_out["at no time do all its meters give a sound reading"].append(rack)
        elif stated and (
            demand.peak_kw < PLAUSIBLE[0] * stated or np.nanmedian(demand.watts) > PLAUSIBLE[1] * stated * 1000
        ):
            self.left_out["the readings are far from what the rack states, so the unit may be wrong"].append(rack)
        else:
            self.found.demands[rack] = demand
            if flaws.interval > 1.1 * STEP_SECONDS:
                self.found.coarse.add(rack)
