"""Panels and feeds as a power tree. A rack's feeds back each other up: their capacities are never added together."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from inventory.netbox import marks
from inventory.netbox.draft import Draft
from inventory.netbox.items import Item, Ref
from inventory.netbox.scope import Scope

# What NetBox assumes for three phases, and the voltages for which that is seldom what people mean.
LINE_TO_LINE, LINE_TO_NEUTRAL = "line-to-line", "line-to-neutral"
DOUBTFUL_VOLTS = frozenset({100, 110, 115, 120, 127, 220, 230, 240, 277})
YES, NO = "yes", "no"


@dataclass(frozen=True)
class Feed:
    node: str
    panel: str
    kw: float
    is_redundant: bool


def usable_kw(feeds: list[Feed]) -> float:
    """What a rack may draw: its primary feeds' capacity, and no more than the redundant ones can take over."""
    sides = [sum(feed.kw for feed in feeds if feed.is_redundant is side) for side in (False, True)]
    return math.floor(round(min(filter(None, sides), default=0) * 1000, 6)) / 1000


class PowerTree:
    def __init__(self, draft: Draft, scope: Scope) -> None:
        self._draft, self._scope = draft, scope
        self._bases: dict[float, str] = {}
        self.feeds_of: dict[Item, list[Feed]] = {}
        by_panel: dict[Ref, list[Item]] = defaultdict(list)
        for feed in self._live_feeds():
            by_panel[feed.ref("power_panel") or Ref("")].append(feed)
        for panel, feeds in by_panel.items():
            self._add_panel(panel, feeds)

    def _live_feeds(self) -> list[Item]:
        feeds = [
            feed for feed in self._scope.feeds if feed.require("name", "power_panel", "voltage", "amperage", "phase")
        ]
        live = {"active", ""}
        if any(feed.word("status") == "planned" for feed in feeds):
            help = "Choose no to plan only on feeds that are active today."
            if self._draft.ask_choice("planned_feeds", "Count planned feeds", (YES, NO), YES, help) == YES:
                live.add("planned")
        dead = [f"{feed.name} ({feed.text('status')})" for feed in feeds if feed.word("status") not in live]
        self._draft.note("These feeds are left out for their status", dead)
        loose = [feed.name for feed in feeds if not feed.ref("rack")]
        self._draft.note("These feeds go to no rack. Take whatever they supply off their panel's rating", loose)
        return [feed for feed in feeds if feed.word("status") in live and feed.ref("rack")]

    def _add_panel(self, ref: Ref, feeds: list[Item]) -> None:
        draft, panel = self._draft, self._scope.panels.only(ref)
        external_id = marks.external_id("power-panel", panel.id if panel else ref.id)
        node = draft.add("power_nodes", panel, name=draft.unique("power_nodes", ref.name), external_id=external_id)
        total_kw = 0.0
        for item in feeds:
            feed = self._add_feed(item, node["name"])
            total_kw += feed.kw
            if rack := self._scope.rack_of(item, panel.ref("location") if panel else None):
                self.feeds_of.setdefault(rack, []).append(feed)
        if self._panels_are_common:
            node["common"] = True
        key = f"panel_kw:{node['name']}"
        help = "Usable, after derating. The default is the sum of its feeds, and a panel often supplies less."
        node["capacity_kw"] = draft.ask_number(
            key, f"Rating of {node['name']}", "kW", math.ceil(total_kw * 100) / 100, help
        )

    def _add_feed(self, feed: Item, panel: str) -> Feed:
        volts, amps = abs(feed.number("voltage", "V") or 0), feed.number("amperage", "A") or 0
        is_dc = feed.choice("supply", ("ac", "dc")) == "dc"
        phases = 3 if feed.choice("phase", ("single-phase", "three-phase")) == "three-phase" and not is_dc else 1
        basis = self._basis(volts) if phases == 3 else None
        derating, power_factor = self._derating(feed), 1 if is_dc else self._power_factor
        va = volts * amps * derating * (3 if basis == LINE_TO_NEUTRAL else math.sqrt(phases))
        is_redundant = feed.choice("type", ("primary", "redundant")) == "redundant"
        node = self._draft.add_named(
            "power_nodes",
            feed,
            f"{panel} / {feed.name}",
            parent=panel,
            volts=volts,
            amps=amps,
            phases=phases,
            volts_basis=basis,
            power_factor=power_factor,
            derating=derating,
            description=f"{'Redundant' if is_redundant else 'Primary'} feed of {va:,.0f} VA",
        )
        return Feed(node["name"], panel, va * power_factor / 1000, is_redundant)

    def _basis(self, volts: float) -> str:
        if volts in DOUBTFUL_VOLTS and volts not in self._bases:
            help = "NetBox reckons line to line. If 230 V means a 400 V supply, that gives 58% of the real capacity."
            label = f"Three-phase feeds of {volts:g} V are measured"
            choices = LINE_TO_LINE, LINE_TO_NEUTRAL
            self._bases[volts] = self._draft.ask_choice(f"volts_basis:{volts:g}", label, choices, LINE_TO_LINE, help)
        return self._bases.get(volts, LINE_TO_LINE)

    def _derating(self, feed: Item) -> float:
        percent = feed.number("max_utilization", "%")
        if percent is None:
            return self._default_utilization / 100
        # NetBox holds whole percentages, so 0.8 is a spreadsheet's 80%.
        return percent if percent < 1 else percent / 100

    @cached_property
    def _default_utilization(self) -> float:
        help = "The usable share of a breaker. The feeds' file has no column Max Utilization."
        return self._draft.ask_number("max_utilization", "Utilization of feeds", "%", 80, help, most=100)

    @cached_property
    def _power_factor(self) -> float:
        return self._draft.ask_number("power_factor", "Power factor", "", 0.95, "NetBox rates feeds in VA.", most=1)

    @cached_property
    def _panels_are_common(self) -> bool:
        help = "With yes, a new rack needs feeds from two panels. With no, two feeds from one panel will do."
        return self._draft.ask_choice("panel_failure", "Plan for the loss of a panel", (YES, NO), YES, help) == NO
