"""Panels and feeds as a power tree. A rack's feeds back each other up: their capacities are never added together."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from inventory.files import asking
from inventory.netbox import custom, marks
from inventory.netbox.items import STATUSES, Item, Ref
from inventory.netbox.scope import Scope
from inventory.sitefile.fields import Record

# What NetBox assumes for three phases, and the voltages for which that is seldom what people mean.
LINE_TO_LINE, LINE_TO_NEUTRAL = "line-to-line", "line-to-neutral"
DOUBTFUL_VOLTS = frozenset({100, 110, 115, 120, 127, 220, 230, 240, 277})
PHASES = ("single-phase", "three-phase")
# What NetBox gives a feed that is imported without them.
USUAL = {"voltage": (120, "V"), "amperage": (15, "A")}
TOPIC = asking.POWER


@dataclass
class Feed:
    """`kw` is less than `circuit_kw` where a PDU or a stated limit is weaker. `netbox_va` is as NetBox reckons."""

    record: Record
    panel: str
    kw: float
    circuit_kw: float
    netbox_va: float
    is_redundant: bool

    @property
    def node(self) -> str:
        return self.record["name"]


def usable_kw(feeds: list[Feed]) -> float:
    """What a rack may draw: its primary feeds' capacity, and no more than the redundant ones can take over."""
    sides = [sum(feed.kw for feed in feeds if feed.is_redundant is side) for side in (False, True)]
    return math.floor(round(min(filter(None, sides), default=0) * 1000, 6)) / 1000


class PowerTree:
    def __init__(self, scope: Scope) -> None:
        self._builder, self._scope = scope.builder, scope
        self.feeds_of: dict[Item, list[Feed]] = {}
        by_panel: dict[Ref, dict[Item, Item]] = defaultdict(dict)
        for feed, rack in self._live_feeds().items():
            by_panel[feed.ref("power_panel") or Ref("")][feed] = rack
        for panel, feeds in by_panel.items():
            self._add_panel(panel, feeds)

    def used_va(self) -> dict[Item, float]:
        """The racks' column Power is the draw that is cabled to their feeds, as a percentage of all of them."""
        shares = {rack: rack.number_if_sound("power_used", "%") or 0 for rack in self.feeds_of}
        return {
            rack: round(sum(f.netbox_va for f in self.feeds_of[rack]) * share / 100) for rack, share in shares.items()
        }

    def _live_feeds(self) -> dict[Item, Item]:
        """Each with its rack."""
        builder, scope, live = self._builder, self._scope, {}
        unknown, astray = [], []
        for feed in (feed for feed in scope.feeds if feed.require("name", "power_panel")):
            panel = scope.panels.only(feed.ref("power_panel"))
            if not scope.is_live(feed):
                builder.leave_out("Power feeds", f"Their status is {feed.text('status')}.", feed.name)
                unknown += [feed.text("status")] * (feed.word("status") not in STATUSES[feed.kind])
            elif feed.ref("rack") and (rack := scope.rack_of(feed, panel.ref("location") if panel else None)):
                live[feed] = rack
            else:
                builder.leave_out("Power feeds", "They go to no rack of the files.", feed.name)
                astray.append(feed.name)
        builder.warn("Feeds with these statuses are taken to be out of service", unknown)
        sentence = "These feeds go to no rack of the files. Take whatever they supply off their panel's rating"
        builder.warn(sentence, astray)
        return live

    def _add_panel(self, ref: Ref, feeds: dict[Item, Item]) -> None:
        builder, panel = self._builder, self._scope.panels.only(ref)
        external_id = marks.external_id("power-panel", panel.id if panel else ref.id)
        node = builder.add("power_nodes", panel, name=builder.unique("power_nodes", ref.name), external_id=external_id)
        name, total_kw = node["name"], 0.0
        for item, rack in feeds.items():
            feed = self._add_feed(item, name)
            total_kw += feed.kw
            self.feeds_of.setdefault(rack, []).append(feed)
        if self._panels_are_common:
            node["common"] = True
        key, stated = f"panel_kw:{name}", custom.watts(panel, "limit") if panel else None
        help = "Usable, after derating."
        if stated is None:
            help += " The default is the sum of its feeds, and a panel often supplies less."
        default = math.ceil(total_kw * 100) / 100 if stated is None else stated / 1000
        about = {"topic": TOPIC, "subject": name, "heading": "Usable rating", "stake_kw": default}
        node["capacity_kw"] = builder.ask_number(key, f"Rating of {name}", "kW", default, help, **about)
        if stated is None:
            builder.assume_unless_answered(key, node, "capacity_kw", "the sum of its feeds")

    def _add_feed(self, feed: Item, panel: str) -> Feed:
        guesses: dict[str, tuple[str, str]] = {}
        volts = abs(self._figure(feed, "voltage", "volts", guesses))
        amps = self._figure(feed, "amperage", "amps", guesses)
        is_dc = feed.choice("supply", ("ac", "dc")) == "dc"
        phases = 3 if not is_dc and self._phase(feed, guesses) == "three-phase" else 1
        basis = self._basis(volts, guesses) if phases == 3 else None
        derating, power_factor = self._derating(feed, guesses), 1 if is_dc else self._power_factor
        if not is_dc:
            guesses["power_factor"] = "power_factor", "NetBox rates feeds in VA"
        netbox_va = volts * amps * derating * math.sqrt(phases)
        va = netbox_va * (math.sqrt(3) if basis == LINE_TO_NEUTRAL else 1)
        is_redundant = feed.choice("type", ("primary", "redundant")) == "redundant"
        limit = custom.watts(feed, "limit")
        node = self._builder.add_named(
            "power_nodes",
            feed,
            f"{panel} / {feed.name}",
            parent=panel,
            capacity_kw=None if limit is None else limit / 1000,
            volts=volts,
            amps=amps,
            phases=phases,
            volts_basis=basis,
            power_factor=power_factor,
            derating=derating,
            description=f"{'Redundant' if is_redundant else 'Primary'} feed of {va:,.0f} VA",
        )
        for field, (key, why) in guesses.items():
            self._builder.assume_unless_answered(key, node, field, why)
        kw = va * power_factor / 1000
        return Feed(node, panel, min(kw, node.get("capacity_kw", kw)), kw, netbox_va, is_redundant)

    def _figure(self, feed: Item, name: str, field: str, guesses: dict[str, tuple[str, str]]) -> float:
        default, unit = USUAL[name]
        if (stated := feed.number(name, unit)) is not None:
            return stated
        guesses[field] = f"feed_{field}", "NetBox's default"
        label, help = f"{name.capitalize()} of feeds that state none", "The default is NetBox's own."
        return self._builder.ask_number(f"feed_{field}", label, unit, default, help, topic=TOPIC)

    def _phase(self, feed: Item, guesses: dict[str, tuple[str, str]]) -> str:
        if stated := feed.choice("phase", PHASES):
            return stated
        guesses["phases"] = "feed_phase", "NetBox's default"
        label, help = "Phase of feeds that state none", "The default is NetBox's own."
        return self._builder.ask_choice("feed_phase", label, PHASES, PHASES[0], help, topic=TOPIC)

    def _basis(self, volts: float, guesses: dict[str, tuple[str, str]]) -> str:
        if volts not in DOUBTFUL_VOLTS:
            return LINE_TO_LINE
        key, label = f"volts_basis:{volts:g}", f"Three-phase feeds of {volts:g} V are measured"
        guesses["volts_basis"] = key, "as NetBox reckons"
        help = "NetBox reckons line to line. If 230 V means a 400 V supply, that gives 58% of the real capacity."
        return self._builder.ask_choice(key, label, (LINE_TO_LINE, LINE_TO_NEUTRAL), LINE_TO_LINE, help, topic=TOPIC)

    def _derating(self, feed: Item, guesses: dict[str, tuple[str, str]]) -> float:
        percent = feed.number("max_utilization", "%")
        if percent is None:
            guesses["derating"] = "max_utilization", "NetBox's default"
            help = "The usable share of a breaker. The feeds' file has no column Max Utilization."
            label = "Utilization of feeds"
            return self._builder.ask_number("max_utilization", label, "%", 80, help, most=100, topic=TOPIC) / 100
        # NetBox holds whole percentages, so 0.8 is a spreadsheet's 80%.
        return percent if percent < 1 else percent / 100

    @cached_property
    def _power_factor(self) -> float:
        help = "NetBox rates feeds in VA."
        return self._builder.ask_number("power_factor", "Power factor", "", 0.95, help, most=1, topic=TOPIC)

    @cached_property
    def _panels_are_common(self) -> bool:
        help = "With yes, a new rack needs feeds from two panels. With no, two feeds from one panel will do."
        return not self._builder.ask_yes("panel_failure", "Plan for the loss of a panel", True, help, topic=TOPIC)
