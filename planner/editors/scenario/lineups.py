"""A scenario's lineups, each as a strip of racks."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, cast

from django import forms
from django.http import QueryDict

from inventory.sitefile.catalogue import display_name
from inventory.sitefile.fields import Field, Kind, Record, Table
from inventory.sitefile.problems import InputProblem
from inventory.sitefile.schema import LINEUP_SLOTS
from inventory.sitefile.sizes import MAX_LINEUP_RACKS, MAX_WIDTH_POSITIONS
from optimizer.site.hardware import server_watts
from planner.editors.scenario.hardware import Hardware
from planner.planning.scenarios import free_name
from planner.ui.forms import RecordForm
from planner.ui.rows import Rows
from planner.ui.wording import sentence_of

KINDS = ("build", "support")
POSITION_WIDTH = 62  # in the drawing
MOST_LINEUPS = 200
SLOT = Table(
    LINEUP_SLOTS.name,
    "rack",
    "",
    (
        LINEUP_SLOTS.by_name["count"],
        Field("kind", Kind.NAME, "Kind of rack", ""),
        replace(LINEUP_SLOTS.by_name["servers"], label="Servers in each"),
    ),
)


@dataclass(frozen=True)
class DrawnRack:
    """`kw` is None while its hardware or its servers are not known."""

    name: str
    positions: int
    kw: float | None
    gpus: int = 0
    style: str = "support"
    x: int = 0

    @property
    def width(self) -> int:
        return self.positions * POSITION_WIDTH - 4

    @property
    def middle(self) -> int:
        return self.x + self.width // 2


class SlotForm(RecordForm):
    """One control chooses a build or a support rule."""

    def __init__(self, data: Any = None, *, initial: Record | None = None, **options: Any) -> None:
        slot = initial or {}
        kind = next((f"{kind}:{slot[kind]}" for kind in KINDS if kind in slot), "")
        shown = {name: value for name, value in slot.items() if name not in (*KINDS, "lineup")}
        super().__init__(data, initial=shown | {"kind": kind}, **options)
        self.fields["kind"].widget = forms.Select({"aria-label": "Kind of rack"})

    def offer(self, kinds: dict[str, str]) -> None:
        """One that has since been renamed stays on offer, so that validation names it."""
        own = self["kind"].value()
        self.fields["kind"].widget.choices = list((({own: own.partition(":")[2]} if own else {}) | kinds).items())

    def record(self) -> Record:
        slot = super().record()
        kind, _, name = slot.pop("kind", "").partition(":")
        if kind == "support":
            slot.pop("servers", None)
        return slot | ({kind: name} if kind in KINDS else {})


class Strip:
    def __init__(self, index: int, name: str, slots: list[Record], data: QueryDict | None) -> None:
        self.index, self.name, self.error = index, name, ""
        self.rows = Rows(SLOT, slots, {}, data, row=SlotForm, prefix=f"lineup{index}")
        self.racks: list[DrawnRack] = []

    def slots(self) -> list[Record]:
        return self.rows.value() if self.rows.formset.is_bound else self.rows.records

    def draw(self, scenario: Record, hardware: Hardware) -> None:
        self.racks, x = [], 0
        for slot in self.slots():
            rack = _rack_of(slot, scenario, hardware)
            for _ in range(min(slot.get("count", 1), MAX_LINEUP_RACKS)):
                self.racks.append(replace(rack, x=x))
                x += rack.positions * POSITION_WIDTH

    @property
    def totals(self) -> Record:
        loads = [rack.kw for rack in self.racks if rack.kw is not None]
        positions, is_known = sum(rack.positions for rack in self.racks), len(loads) == len(self.racks)
        gpus = sum(rack.gpus for rack in self.racks)
        known = {"kw": sum(loads), "gpus": gpus} if is_known else {}
        return {"positions": positions, "width": positions * POSITION_WIDTH} | known


def _rack_of(slot: Record, scenario: Record, hardware: Hardware) -> DrawnRack:
    if "support" in slot:
        rule = _named(scenario, "support", slot["support"])
        return DrawnRack(slot["support"], _width_of(rule), rule.get("power_kw"))
    build = _named(scenario, "builds", slot.get("build"))
    profile = hardware["server_profiles"].get(build.get("server_profile", ""))
    frame = hardware["rack_types"].get(build.get("rack_type", ""), {})
    rack = DrawnRack(display_name(slot.get("build", "")), _width_of(frame), None, style="gpu")
    if not (profile and frame and 0 < slot.get("servers", 0) < 10**6):
        return rack
    watts = slot["servers"] * float(server_watts(profile, build.get("gpu_cap_watts"), "peak"))
    return replace(rack, kw=(watts + frame.get("overhead_watts", 0)) / 1000, gpus=slot["servers"] * profile["gpus"])


def _named(scenario: Record, table: str, name: str | None) -> Record:
    return next((record for record in scenario.get(table, ()) if record.get("name") == name), {})


def _width_of(record: Record) -> int:
    return min(max(record.get("width_positions", 1), 1), MAX_WIDTH_POSITIONS)


class Lineups:
    def __init__(self, slots: list[Record], data: QueryDict | None) -> None:
        own = list(dict.fromkeys(slot["lineup"] for slot in slots))
        names = own if data is None else [name.strip() for name in data.getlist("lineup-name")[:MOST_LINEUPS]]
        ordered = sorted(slots, key=lambda slot: slot["slot"])
        self.strips = [
            Strip(index, name, [slot for slot in ordered if slot["lineup"] == name], data)
            for index, name in enumerate(names)
        ]

    def is_valid(self) -> bool:
        for strip in self.strips:
            if not strip.name or any(strip.name == other.name for other in self.strips[: strip.index]):
                strip.error = "Give the lineup a name of its own."
        results = [strip.rows.is_valid() and not strip.error for strip in self.strips]
        return all(results)

    def value(self) -> list[Record]:
        return [slot for strip in self.strips for slot in _numbered(strip.name, strip.slots())]

    def draw(self, scenario: Record, hardware: Hardware) -> list[Strip]:
        tables = {"build": "builds", "support": "support"}
        named = [(kind, each.get("name")) for kind in KINDS for each in scenario.get(tables[kind], ())]
        kinds = {f"{kind}:{name}": display_name(name) for kind, name in named if name}
        for strip in self.strips:
            strip.draw(scenario, hardware)
            for form in strip.rows.formset:
                cast(SlotForm, form).offer(kinds)
        return self.strips

    def edited(self, verb: str, prefix: str, scenario: Record) -> list[Record]:
        """The slots after a press of the button of the strip or the slot whose form has this prefix."""
        lineups = {strip.name: strip.slots() for strip in self.strips}
        if verb == "new":
            lineups[free_name("Lineup", lineups)] = [_first_slot(scenario)]
        for strip in self.strips:
            slots, prefixes = lineups[strip.name], [form.prefix for form in strip.rows.filled]
            if prefix == strip.rows.formset.prefix:
                lineups[strip.name] = [*slots, _first_slot(scenario)] if verb == "extend" else []
            elif prefix in prefixes:
                index = prefixes.index(prefix)
                slots.insert(max(0, index + (1 if verb == "later" else -1)), slots.pop(index))
        return [slot for name, slots in lineups.items() for slot in _numbered(name, slots)]

    def show_problem(self, problem: InputProblem) -> bool:
        slots = [form for strip in self.strips for form in strip.rows.filled]
        if problem.table != SLOT.name or problem.index is None or problem.index >= len(slots):
            return False
        slots[problem.index].add_error(problem.field if problem.field in SLOT.by_name else None, sentence_of(problem))
        return True


def _first_slot(scenario: Record) -> Record:
    build: Record = next(iter(scenario.get("builds", ())), {})
    return {"build": build.get("name", ""), "servers": build.get("max_servers", build.get("min_servers", 1))}


def _numbered(name: str, slots: list[Record]) -> list[Record]:
    """Slots keep their numbers while those still give their order."""
    numbers = [slot.get("slot") for slot in slots]
    if not all(isinstance(each, int) for each in numbers) or any(a >= b for a, b in pairwise(numbers)):  # type: ignore[operator]
        numbers = list(range(1, len(slots) + 1))
    return [slot | {"lineup": name, "slot": number} for slot, number in zip(slots, numbers, strict=True)]
