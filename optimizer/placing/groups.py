"""Positions that no rule can tell apart."""

from dataclasses import dataclass, field

from optimizer.site.problem import ExistingRack, Fill, Hookup, Place, Position, Support


@dataclass(eq=False)
class Group:
    """Positions that differ in nothing that a rule can see, so the model counts racks on them."""

    index: int
    position: Position
    empty: list[Place] = field(default_factory=list)
    movers: dict[Place, ExistingRack] = field(default_factory=dict)  # the positions that a move would free
    most: dict[Fill, int] = field(default_factory=dict)  # the most servers in a rack, for each fill that fits alone
    support: list[Support] = field(default_factory=list)  # the support racks that fit alone
    pinned: bool = False
    # The search takes groups together that differ only in their number in the row, or in when they are free.
    family: int = 0
    ready: int = 0  # the first period in which its positions are free

    @property
    def hookup(self) -> Hookup:
        return self.position.hookup

    @property
    def size(self) -> int:
        return len(self.empty) + len(self.movers)
