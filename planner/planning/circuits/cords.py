"""Each cord of the racks that arrive, with the supplies on each of its phases."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from weakref import WeakKeyDictionary

from xlsxwriter.utility import xl_col_to_name

from optimizer.site.cords import ESTIMATED_POWER_FACTOR, TOLERANCE, Lines, Share, even_lines, total_kw
from optimizer.site.phases import shared_circuit
from optimizer.site.problem import Place, Problem
from planner.planning.circuits.kits import Kit, kits_of
from planner.planning.planned_site import Layout, Status


@dataclass(frozen=True, eq=False)
class Loading:
    """What is on a cord. Cords that are loaded alike share one, so its kit names no feed."""

    kit: Kit
    plugs: tuple[tuple[int, int], ...]  # a server, counted from 1, and the phase of one of its supplies

    @cached_property
    def lines(self) -> Lines:
        """Were its feed the only live one."""
        share, mains, draw, _, cords, _ = self.kit
        if mains is None:
            return even_lines(draw.kw)
        return draw.lines(mains, share.feeds, cords, (phase for _, phase in self.plugs))

    @property
    def power_factor(self) -> float | None:
        _, mains, _, pdu, _, _ = self.kit
        return (mains.power_factor or (pdu and pdu.power_factor) or ESTIMATED_POWER_FACTOR) if mains else None

    def kw(self, *, in_failure: bool) -> float:
        return total_kw(self.lines) / self._live(in_failure)

    def amps(self, *, in_failure: bool) -> list[float]:
        """On each phase. Empty if the voltage is unknown."""
        mains = self.kit.mains
        lines = self.lines[: mains.phases] if mains else ()
        return [mains.current(abs(line), self.power_factor) / self._live(in_failure) for line in lines if mains]

    def _live(self, in_failure: bool) -> int:
        return self.kit.share.live if in_failure else self.kit.share.feeds

    @property
    def is_on_own_breaker(self) -> bool:
        """The feed is a circuit for this cord alone, so it needs no tap-off."""
        _, mains, _, pdu, cords, _ = self.kit
        return bool(mains and mains.amps and not mains.is_shared and cords == 1 and (not pdu or mains.amps <= pdu.amps))

    @property
    def breaker(self) -> float | None:
        _, mains, _, pdu, _, _ = self.kit
        if mains and (pdu or self.is_on_own_breaker):
            return min(each.amps for each in (mains, pdu) if each and each.amps)
        return None

    def limit(self, *, in_failure: bool) -> float | None:
        """In amps, on each phase."""
        _, mains, _, pdu, _, _ = self.kit
        if not (mains and self.breaker):
            return None
        return min([mains.breaker_limit(in_failure=in_failure), *([pdu.usable_amps] if pdu else [])])

    @cached_property
    def is_over(self) -> bool:
        limits = {failing: self.limit(in_failure=failing) for failing in (False, True)}
        return any(most and max(self.amps(in_failure=failing)) > most + TOLERANCE for failing, most in limits.items())


@dataclass(frozen=True, slots=True)
class Cord:
    label: str  # a letter for each source, such as a UPS, and a number where one has several cords
    share: Share
    loading: Loading


_known: WeakKeyDictionary[Layout, dict[Place, list[Cord]]] = WeakKeyDictionary()


def cords_of(layout: Layout) -> dict[Place, list[Cord]]:
    """Of each new or moved rack, in floor order. Several sheets ask, so the answer is kept with the layout."""
    if layout not in _known:
        problem, dealer = layout.site.problem, _Dealer(layout.site.problem)
        arriving = [rack for rack in layout.racks.values() if rack.status is not Status.EXISTING]
        periods = {then.period.name: index for index, then in enumerate(problem.each_period)}
        cords: dict[Place, list[Cord]] = {rack.place: [] for rack in arriving}
        alike: dict[tuple[object, ...], list[Kit]] = {}
        # In the order of arrival, so that the phases balance in every period.
        for rack in sorted(arriving, key=lambda rack: periods.get(rack.period, 0)):
            kind = rack.build and rack.build.name, rack.servers, rack.peak_kw, *rack.span.get("feeds", ())
            if kind not in alike:
                alike[kind] = kits_of(rack)
            cords[rack.place] = dealer.deal(alike[kind])
        _known[layout] = cords
    return _known[layout]


class _Dealer:
    """Like supplies take a shared circuit's phases in turn from rack to rack, as `phases.imbalance` counts on."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._next_phase: dict[tuple[object, ...], int] = {}
        self._started = Counter[tuple[str, ...]]()
        self._paths: dict[str | None, tuple[str, ...]] = {None: ()}
        self._loadings: dict[tuple[Kit, int], list[Loading]] = {}

    def deal(self, kits: list[Kit]) -> list[Cord]:
        paths, cords = [self._meeting_point(kit) for kit in kits], []
        power = self._problem.power
        sides = [power.sources((kit.share.feed,)) if kit.share.feed else index for index, kit in enumerate(kits)]
        circuits = tuple(sorted(shared_circuit(self._problem, kit.share.feed) or "" for kit in kits))
        for index, (kit, path) in enumerate(zip(kits, paths, strict=True)):
            supplies = kit.draw.servers * kit.draw.supplies_on_one_of(kit.share.feeds) if kit.mains else 0
            turn = path or index, circuits, kit.share.live, round(kit.draw.server_kw, 6), kit.draw.supplies
            if turn not in self._next_phase:
                # Neighbouring circuits start on different phases, which evens out the node above them.
                self._next_phase[turn] = self._started[path[1:]] % 3
                self._started[path[1:]] += 1
            first = self._next_phase[turn] if supplies else 0
            self._next_phase[turn] = (first + supplies) % 3
            cords += [(sides[index], kit.share, loading) for loading in self._loaded(kit, supplies, first)]
        letters, counts, numbers = list(dict.fromkeys(sides)), Counter(side for side, _, _ in cords), Counter[object]()
        labelled = []
        for side, share, loading in cords:
            numbers[side] += 1
            label = xl_col_to_name(letters.index(side)) + str(numbers[side]) * (counts[side] > 1)
            labelled.append(Cord(label, share, loading))
        return labelled

    def _meeting_point(self, kit: Kit) -> tuple[str, ...]:
        """The node on which this feed's racks meet, and those above it."""
        feed, paths = kit.share.feed, self._problem.power.paths
        if feed and feed not in self._paths:
            is_own = kit.mains and kit.mains.amps and not kit.mains.is_shared
            self._paths[feed] = (
                paths[circuit] if (circuit := shared_circuit(self._problem, feed)) else paths[feed][bool(is_own) :]
            )
        return self._paths[feed]

    def _loaded(self, kit: Kit, supplies: int, first: int) -> list[Loading]:
        kit = kit._replace(share=Share(None, kit.share.feeds, kit.share.live))
        if (kit, first) not in self._loadings:
            each, phases = kit.draw.supplies_on_one_of(kit.share.feeds), kit.mains.phases if kit.mains else 1
            plugs = [(1 + index // each, (first + index) % phases) for index in range(supplies)]
            ends = [supplies * cord // kit.cords for cord in range(kit.cords + 1)]
            self._loadings[kit, first] = [Loading(kit, tuple(plugs[start:end])) for start, end in pairwise(ends)]
        return self._loadings[kit, first]
