"""The power tree: how a rack's draw spreads over it, normally and when one node fails."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from optimizer.site.amounts import PARTS, ceil_div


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

    @property
    def nodes(self) -> dict[str, int]:
        """Each node that carries the rack normally or in some failure, with its normal share."""
        return {**self.normal, **{node: 0 for node, _ in self.shifts if node not in self.normal}}


class PowerTree:
    def __init__(self, parents: Mapping[str, str | None], common: Iterable[str], alternates: Mapping[str, str]) -> None:
        self.alternates = alternates
        self.paths = paths_to_root(parents)
        self.common = frozenset(common)
        self._spreads: dict[tuple[str, ...], Spread] = {}

    def __bool__(self) -> bool:
        return bool(self.paths)

    def spread(self, feeds: tuple[str, ...]) -> Spread:
        if feeds not in self._spreads:
            self._spreads[feeds] = self._compute_spread(feeds)
        return self._spreads[feeds]

    def route(self, feed: str, failed: str | None) -> tuple[str, ...] | None:
        """The nodes that carry a feed while one is down. None if the feed is dark."""
        path = self.paths[feed]
        if failed not in path:
            return path
        # Of the transfer switches below the failure, the highest one with a live alternate changes over.
        for index in reversed(range(path.index(failed))):
            if (alternate := self.alternates.get(path[index])) and (rest := self.route(alternate, failed)):
                return path[: index + 1] + rest
        return None

    def live_feeds(self, feeds: Iterable[str], failed: str | None) -> tuple[str, ...]:
        return tuple(feed for feed in feeds if self.route(feed, failed))

    def shares(self, feeds: Iterable[str], failed: str | None) -> dict[str, int]:
        """Each node's share of a rack's draw, out of PARTS. The draw divides equally among the live feeds."""
        routes = [route for feed in feeds if (route := self.route(feed, failed))]
        if len(routes) == 1:
            return dict.fromkeys(routes[0], PARTS)
        feeds_below = Counter(node for route in routes for node in route)
        return {node: ceil_div(PARTS * count, len(routes)) for node, count in feeds_below.items()}

    def fewest_feeds_left(self, feeds: tuple[str, ...]) -> int:
        """The feeds that stay live in the worst single failure."""
        return min(self.spread(feeds).feeds_left.values(), default=len(feeds))

    def sources(self, feeds: tuple[str, ...]) -> tuple[str, ...]:
        """The highest node above each feed that can fail: the UPS pair of a dual-corded rack."""
        tops = {next((n for n in reversed(self.paths[feed]) if n not in self.common), feed) for feed in feeds}
        return tuple(sorted(tops))

    def _compute_spread(self, feeds: tuple[str, ...]) -> Spread:
        normal = self.shares(feeds, None)
        shifts, feeds_left = {}, {}
        for failed in normal:
            if failed in self.common:
                continue
            feeds_left[failed], shares = len(self.live_feeds(feeds, failed)), self.shares(feeds, failed)
            for node in {**normal, **shares}:
                if (change := shares.get(node, 0) - normal.get(node, 0)) and self.route(node, failed):
                    shifts[node, failed] = change
        return Spread(normal, shifts, feeds_left)
