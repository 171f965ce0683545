"""Racks and servers that one power failure takes down or slows."""

from collections.abc import Iterator

from inventory.sitefile.devices import Contents
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import SpanIndex
from inventory.sitefile.schema import POSITIONS
from optimizer.site.wiring import PowerTree
from optimizer.site.words import counted
from planner.sites.health.finding import Finding

Feeds = tuple[str, ...]


class Wiring:
    def __init__(self, site: Document) -> None:
        nodes = site.get("power_nodes", ())
        self.site, self.spans = site, SpanIndex(site.get("positions", ()))
        parents = {node["name"]: node.get("parent") for node in nodes}
        alternates = {node["name"]: node["alternate"] for node in nodes if "alternate" in node}
        self.tree = PowerTree(parents, (node["name"] for node in nodes if node.get("common")), alternates)
        self.racks = [(rack, *self._feeds_of(rack)) for rack in site.get("racks", ())]

    def _feeds_of(self, rack: Record) -> tuple[Feeds, tuple[str, str, str] | None]:
        """With the span of positions that gives them, unless the rack has its own."""
        if "feeds" in rack:
            return tuple(rack["feeds"]), None
        span = self.spans.find(rack["hall"], rack["row"], rack["number"]) or {}
        return tuple(span.get("feeds", ())), ("positions", POSITIONS.title_of(span), "feeds")

    def worst_failure(self, feeds: Feeds) -> tuple[str | None, int]:
        """The node whose failure leaves the fewest feeds, and how many. Of equals, the one nearest to the rack."""
        left = self.tree.spread(feeds).feeds_left
        node = min(left, key=lambda node: (left[node], -len(self.tree.paths[node])), default=None)
        return node, len(feeds) if node is None else left[node]

    def single_fed(self) -> Iterator[Finding]:
        for rack, feeds, span in self.racks:
            if not feeds:
                yield Finding(
                    "racks", rack["name"], "feeds", "It has no feed, so its load reaches no power node.", span
                )
            elif len(feeds) == 1:
                node, left = self.worst_failure(feeds)
                if node and left:  # A transfer switch carries it through every failure.
                    continue
                outcome = f"It goes dark if {node} fails." if node else "That is an accepted common point."
                yield Finding("racks", rack["name"], "feeds", f"Its only feed is {feeds[0]}. {outcome}", span)

    def shared_upstream(self) -> Iterator[Finding]:
        """Two of four feeds on one source is ordinary 2N, so a node must carry more than half of them."""
        for rack, feeds, span in self.racks:
            node, left = self.worst_failure(feeds)
            if len(feeds) > 1 and 2 * left < len(feeds):
                if left:
                    sentence = f"{len(feeds) - left} of its {len(feeds)} feeds come through {node}."
                else:
                    sentence = f"All its feeds come through {node}, so it goes dark if that fails."
                yield Finding("racks", rack["name"], "feeds", sentence, span)

    def starved_servers(self) -> Iterator[Finding]:
        """A server that needs one feed is covered by the findings on its rack."""
        contents = Contents(self.site)
        for rack, feeds, span in self.racks:
            node, left = self.worst_failure(feeds)
            # Where a rack states its own need, as an approved one does, its devices are not looked at.
            needs = {"It": rack["feeds_needed"]} if "feeds_needed" in rack else _needs_of_servers(contents, rack)
            for subject, needed in needs.items():
                if needed > max(1, left):
                    has = f"has {len(feeds)}" if len(feeds) < needed else f"keeps {left} if {node} fails"
                    sentence = f"{subject} needs {needed} live feeds, and the rack {has}."
                    yield Finding("racks", rack["name"], "feeds", sentence, span)
        yield from self._profiles_with_no_place()

    def _profiles_with_no_place(self) -> Iterator[Finding]:
        wired = {
            tuple(span["feeds"])
            for span in self.site.get("positions", ())
            if "feeds" in span and not span.get("blocked")
        }
        most = max(map(self.tree.fewest_feeds_left, wired), default=0)
        for profile in self.site.get("server_profiles", ()):
            if (needed := profile.get("feeds_needed", 1)) > max(1, most):
                sentence = (
                    f"It needs {needed} live feeds, and no position keeps more than {counted(most, 'feed')} "
                    "through every failure. A plan with redundancy will place none."
                )
                yield Finding("server_profiles", profile["name"], "feeds_needed", sentence)


def _needs_of_servers(contents: Contents, rack: Record) -> dict[str, int]:
    servers = (device for device in contents.counted(rack, "gpus") if contents.figure(device, "gpus"))
    return {f"Its GPU server {device['name']}": contents.figure(device, "feeds_needed") or 1 for device in servers}
