"""The sizes that steer the search. Tests shrink them, so that tiny sites take the paths of a campus."""

from dataclasses import dataclass, field

from optimizer.search.clock import default_threads


@dataclass(frozen=True)
class Settings:
    threads: int = field(default_factory=default_threads)
    tiny_columns: int = 60  # up to this size, one solve of the whole model comes first
    whole_groups: int = 110  # up to this size, a thread keeps solving the whole model
    block_groups: int = 100  # rows that span more groups are links between blocks
    district_groups: int = 220  # switches are settled for about this many groups together
    sweep_groups: int = 72  # groups in one solve of the first sweep
    most_arrivals: int = 8_000  # variables for the destinations of moves
    patience: int = 100  # steps without a gain, for each dozen groups, after which the search gives up
