"""Every kind of limit, once. The model, the check, explanations, studies, pages and sheets all derive from these.

No field has a default, so a new kind must answer every question.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from optimizer.site.amounts import AIR, AIRFLOW, COOLANT, GPUS, LIQUID, PEAK, POWER, PRICE, WEIGHT


class Reach(Enum):
    """The records that a rack's load reaches from where it stands. In a tree, their ancestors too."""

    SITE = auto()
    HALL = auto()
    ROW = auto()
    POD = auto()
    FEEDS = auto()
    AIR_ZONE = auto()
    LIQUID_ZONE = auto()
    STRETCH = auto()  # each stretch of the row in which the rack stands, for the part of it that does
    AIR_ABOVE_LOOP = auto()  # the zones with an airflow that cool the liquid loop, for the air that its heat needs
    HALL_ABOVE_LOOP = auto()  # the hall, if its air cools the liquid loop


@dataclass(frozen=True, kw_only=True, eq=False)
class Kind:
    name: str  # as plan files have it
    table: str
    field: str
    unit: str
    title: str  # heads a column or a line of a legend
    cause: str  # follows "held back by"
    plural: str  # follows "No", where the site gives none. Empty if nobody would miss it.
    missed_beside: str | None  # if so, its absence is said only where some position has this field

    def records(self, document: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
        """Those that may have this limit. The scenario is one record, and its limits need no name."""
        if self.table == "scenario":
            return [{**(document.get("scenario") or {}), "name": ""}]
        return document.get(self.table, ())


@dataclass(frozen=True, kw_only=True, eq=False)
class SharedKind(Kind):
    """A limit on many racks together."""

    margin: str | None  # the scenario's field that holds some of it back
    pressed_by: tuple[tuple[int, Reach], ...]  # a field of Load, and what it reaches
    lead: str  # comes before the noun and the name, to say which limit of the record is meant
    noun: str
    brief: str  # names it in a filter

    def bears(self, field: int) -> bool:
        return any(field == pressing for pressing, _ in self.pressed_by)


@dataclass(frozen=True, kw_only=True, eq=False)
class PositionKind(Kind):
    """A limit on the one rack that stands on a position."""

    pressed_by: int  # a field of Load
    rack_field: str  # where a rack's record states that load
    spreads: bool  # over all positions of a wide rack, or else it is judged at the first
    label: str
    position_verb: str
    rack_verb: str


# fmt: off
SHARED_KINDS = {kind.name: kind for kind in (
    SharedKind(name="hall_power", table="halls", field="power_kw", unit="kW", margin="power_margin",
               pressed_by=((POWER, Reach.HALL),), lead="the power budget of ", noun="hall",
               title="Hall power budget", cause="the hall's power budget", plural="hall power budgets",
               brief="Hall power", missed_beside=None),
    SharedKind(name="hall_cooling", table="halls", field="cooling_kw", unit="kW", margin="cooling_margin",
               pressed_by=((AIR, Reach.HALL), (LIQUID, Reach.HALL_ABOVE_LOOP)),
               lead="the cooling budget of ", noun="hall",
               title="Hall cooling budget", cause="the hall's cooling budget", plural="hall cooling budgets",
               brief="Hall cooling", missed_beside=None),
    SharedKind(name="stretch", table="halls", field="stretch_air_kw", unit="kW", margin=None,
               pressed_by=((AIR, Reach.STRETCH),), lead="the air of ", noun="positions",
               title="Air of neighbours", cause="the air that neighbours share", plural="",
               brief="Air of neighbours", missed_beside=None),
    SharedKind(name="row_weight", table="rows", field="max_kg", unit="kg", margin=None,
               pressed_by=((WEIGHT, Reach.ROW),), lead="the floor under ", noun="row",
               title="Row weight", cause="row weight", plural="weight limits for rows",
               brief="Row weight", missed_beside=None),
    SharedKind(name="power", table="power_nodes", field="capacity_kw", unit="kW", margin="power_margin",
               pressed_by=((POWER, Reach.FEEDS),), lead="", noun="power node",
               title="Power node", cause="power nodes", plural="power nodes, so no power failure was checked",
               brief="Power node", missed_beside=None),
    SharedKind(name="cooling", table="cooling_zones", field="capacity_kw", unit="kW", margin="cooling_margin",
               pressed_by=((AIR, Reach.AIR_ZONE), (LIQUID, Reach.LIQUID_ZONE)), lead="", noun="cooling zone",
               title="Cooling zone", cause="cooling zones", plural="cooling zones",
               brief="Cooling zone", missed_beside=None),
    SharedKind(name="airflow", table="cooling_zones", field="capacity_cfm", unit="CFM", margin="cooling_margin",
               pressed_by=((AIRFLOW, Reach.AIR_ZONE), (LIQUID, Reach.AIR_ABOVE_LOOP)),
               lead="the airflow of ", noun="zone",
               title="Airflow", cause="airflow", plural="airflow limits",
               brief="Airflow", missed_beside=None),
    SharedKind(name="coolant", table="cooling_zones", field="capacity_lpm", unit="L/min", margin="cooling_margin",
               pressed_by=((COOLANT, Reach.LIQUID_ZONE),), lead="the coolant flow of ", noun="zone",
               title="Coolant flow", cause="coolant flow", plural="coolant flow limits",
               brief="Coolant flow", missed_beside="liquid_zone"),
    SharedKind(name="pod_gpus", table="pods", field="max_gpus", unit="GPUs", margin=None,
               pressed_by=((GPUS, Reach.POD),), lead="", noun="pod",
               title="Pod size", cause="pod size", plural="GPU limits for pods",
               brief="Pod", missed_beside=None),
    SharedKind(name="budget", table="scenario", field="budget", unit="", margin=None,
               pressed_by=((PRICE, Reach.SITE),), lead="the ", noun="budget",
               title="Budget", cause="the budget", plural="", brief="Budget", missed_beside=None),
)}
POSITION_KINDS = {kind.name: kind for kind in (
    PositionKind(name="position_power", table="positions", field="max_kw", unit="kW", pressed_by=PEAK, spreads=False,
                 rack_field="power_kw", label="power limit", position_verb="takes", rack_verb="draw",
                 title="Position's power limit", cause="the positions' power limits",
                 plural="power limits for positions",
                 missed_beside=None),
    PositionKind(name="position_weight", table="positions", field="max_kg", unit="kg", pressed_by=WEIGHT, spreads=True,
                 rack_field="weight_kg", label="weight limit", position_verb="bears", rack_verb="weigh",
                 title="Position's weight limit", cause="the positions' weight limits",
                 plural="weight limits for positions",
                 missed_beside=None),
    PositionKind(name="position_air", table="positions", field="max_air_kw", unit="kW", pressed_by=AIR, spreads=True,
                 rack_field="air_kw", label="air limit", position_verb="has air for", rack_verb="give off",
                 title="Position's air limit", cause="the positions' air limits", plural="",
                 missed_beside=None),
)}
# fmt: on
KINDS: dict[str, Kind] = {**SHARED_KINDS, **POSITION_KINDS}
