"""The power tree: how a rack's draw spreads over it, normally and when one node fails."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from optimizer.site.amounts import PARTS


def paths_to_root(parents: Mapping[str, str | None]) -> dict[str, tuple[str, ...]]:
    """For each member of a forest: itself, then its ancestors."""
    paths = {}
    for name in parents:
        path = [name]
        while (parent := parents[path[-1]]) is not None:
            if len(path) > len(parents):
                raise ValueError(f"{name} is its own ancestor")
            path.append(parent)
        paths[name] = tuple(path)
    return paths


class Spread(NamedTuple):
    """Shares of a rack's draw, out of PARTS."""

    normal: Mapping[str, int]  # node -> its share
    shifts: Mapping[tuple[str, str], int]  # (node, failed node) -> the change of its share
    feeds_left: Mapping[str, int]  # failed node -> the feeds that stay live


class PowerTree:
    def __init__(self, parents: Mapping[str, str | None], common: Iterable[str]) -> None:
        self.paths = paths_to_root(parents)
        self.common = frozenset(common)
        self._spreads: dict[tuple[str, ...], Spread] = {}

    def __bool__(self) -> bool:
        return bool(self.paths)

    def spread(self, feeds: tuple[str, ...]) -> Spread:
        if feeds not in self._spreads:
            self._spreads[feeds] = self._compute_spread(feeds)
        return self._spreads[feeds]

    def fewest_feeds_left(self, feeds: tuple[str, ...]) -> int:
        """The feeds that stay live in the worst single failure."""
        return min(self.spread(feeds).feeds_left.values(), default=len(feeds))

    def sources(self, feeds: tuple[str, ...]) -> tuple[str, ...]:
        """The highest node above each feed that can fail: the UPS pair of a dual-corded rack."""
        tops = {next((n for n in reversed(self.paths[feed]) if n not in self.common), feed) for feed in feeds}
        return tuple(sorted(tops))

    def _compute_spread(self, feeds: tuple[str, ...]) -> Spread:
        paths = [self.paths[feed] for feed in feeds]
        normal = _equal_shares(paths)
        shifts, feeds_left = {}, {}
        for failed in normal:
            if failed in self.common:
                continue
            live = [path for path in paths if failed not in path]
            feeds_left[failed] = len(live)
            shares = _equal_shares(live)
            for node, share in normal.items():
                change = shares.get(node, 0) - share
                if change and failed not in self.paths[node]:
                    shifts[node, failed] = change
        return Spread(normal, shifts, feeds_left)


def _equal_shares(paths: list[tuple[str, ...]]) -> dict[str, int]:
    if len(paths) == 1:
        return dict.fromkeys(paths[0], PARTS)
    feeds_below = Counter(node for path in paths for node in path)
    return {node: -(-PARTS * count // len(paths)) for node, count in feeds_below.items()}
