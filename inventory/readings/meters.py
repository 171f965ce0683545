"""What a meter's name says: its rack, its feed and its unit. A word that is not understood makes it unknown."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from inventory.files.units import find_unit
from inventory.files.vocabulary import words
from inventory.sitefile.fields import Document

POWER, ENERGY, APPARENT, CURRENT = MEASURES = "power", "energy", "apparent power", "current"  # the best first
# Each unit's measure, and its size in W, Wh, VA or A.
UNITS = {"W": (POWER, 1), "kW": (POWER, 1000), "Wh": (ENERGY, 1), "kWh": (ENERGY, 1000), "MWh": (ENERGY, 10**6)}
UNITS |= {"VA": (APPARENT, 1), "kVA": (APPARENT, 1000), "A": (CURRENT, 1)}
NAMED = "named by its user"  # leads the feed of a meter whose rack is an answer
SPELLED = {symbol.lower(): symbol for symbol in UNITS}
BRACKETED = re.compile(r"[(\[]\s*([^()\[\]]{1,12}?)\s*[)\]]")
TOKEN = re.compile(r"\d+|[^\W\d]+")
CARRIERS = "feed pdu rpdu side phase line l inlet input cord circuit bank path channel strip ps psu"
SIDES = "a b c d x y left right red blue primary secondary"
FEED = re.compile(
    rf"(?:(?:{'|'.join(CARRIERS.split())}) ?(?:\d+|[a-d])|(?:\w+ )?(?:{'|'.join(SIDES.split())})(?: \w+)?)"
)
FILLERS = (
    "rack cabinet cab power active real true load demand draw usage consumption energy current apparent total sum "
    "value reading readings meter metered measured avg average mean max maximum peak cumulative it in of rms leistung"
)
NOT_DEMAND = (
    "temp temperature humidity rh voltage volts volt v hz frequency pf factor capacity rated rating limit budget "
    "threshold nameplate min minimum percent pct reactive var kvar kvarh cost headroom available neutral residual"
)
_CARRIERS, _SIDES, _FILLERS, _NOT_DEMAND = (frozenset(each.split()) for each in (CARRIERS, SIDES, FILLERS, NOT_DEMAND))


class Meter(NamedTuple):
    """As a file has it. In a wide table there is only the `name`, which is the header."""

    name: str
    feed: str = ""
    heading: str = ""  # over its readings, in a long table
    unit: str = ""  # from a column of units, or from the cells
    place: str = ""
    source: str = ""  # the file's or the sheet's name

    def __str__(self) -> str:
        return " ".join(filter(None, (self.place, self.name, self.feed)))


class Point(NamedTuple):
    """What a meter measures. `feed` is empty for a whole rack, and `unit` where nothing says."""

    rack: str
    feed: tuple[str, ...]
    unit: str
    is_maximum: bool


class Token(NamedTuple):
    text: str
    word: str  # of which it is a part


def _said(text: str) -> list[str]:
    """Its words. A prefix stays with its unit, so that 'k W' is never taken for watts."""
    return re.sub(r"\b(k|kilo|m|mega) (?=(wh?|va|watts?)\b)", r"\1", words(text)).split()


def tokens(text: str) -> list[Token]:
    """R01A and 'r 1 a' are the same."""
    return [Token(part.lstrip("0") or "0", word) for word in _said(text) for part in TOKEN.findall(word)]


def _unit_named(word: str) -> str:
    known = find_unit(word)
    return SPELLED.get(word.lower()) or (known.symbol if known and known.symbol in UNITS else "")


def unit_in(text: str) -> str:
    """A bare A is a feed. In brackets, or beside "current", it is amps."""
    said = _said(text)
    named = [unit for word in said if word != "a" and (unit := _unit_named(word))]
    in_brackets = any(inside.lower() == "a" for inside in BRACKETED.findall(text))
    return named[-1] if named else "A" if in_brackets or ("current" in said and said[-1] == "a") else ""


def is_qualifier(text: str) -> bool:
    """Whether it names no more than a unit or a feed."""
    return _feed_in(tokens(text), frozenset()) is not None


def is_other_quantity(text: str) -> bool:
    return "%" in text or "°" in text or not _NOT_DEMAND.isdisjoint(words(text).split())


def _feed_in(rest: Sequence[Token], harmless: frozenset[str]) -> tuple[str, ...] | None:
    """None if a word is not understood. A number is a feed only after a word such as PDU: R1-2 is not rack R1."""
    feed, before = [], ""
    for text, word in rest:
        if text in _SIDES or (text.isdecimal() and before in _CARRIERS):
            feed.append(text)
        elif not (text in _CARRIERS or text in _FILLERS or word in harmless or _unit_named(text)):
            return None
        before = text
    return tuple(feed)


class Racks:
    """Finds a site's racks in the names of meters."""

    def __init__(self, site: Document) -> None:
        self.records = {rack["name"]: rack for rack in site.get("racks", ())}
        self.halls = {words(hall["name"]) for hall in site.get("halls", ())}
        self.site_words = frozenset(words(site.get("site", "")).split()) | {"hall", "room", "row", "site"}
        self.named: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in self.records:
            self.named[tuple(token.text for token in tokens(name))].append(name)

    def mentioned(self, text: str) -> bool:
        return text in self.records or any(True for _ in self._mentions(tokens(text)))

    def _mentions(self, said: list[Token]) -> Iterator[tuple[list[str], list[Token]]]:
        """The racks whose name stands in the text, each with what is left of it."""
        texts = [token.text for token in said[:40]]
        for start in range(len(texts)):
            for end in range(start + 1, len(texts) + 1):
                if names := self.named.get(tuple(texts[start:end])):
                    yield names, said[:start] + said[end:]

    def point(self, meter: Meter, harmless: frozenset[str], *, a_is_feed: bool, rack: str = "") -> Point | None:
        """`harmless` are words that say nothing, and `rack` is the one that the user has named for it."""
        name, heading = (_without_amps(text, a_is_feed) for text in (meter.name, meter.heading))
        for text in (f"{meter.place} {name}", name, f"{meter.source} {name}"):
            if found := (rack, tokens(name), (NAMED, str(meter))) if rack else self._find(text, harmless):
                break
        else:
            return None
        rack, rest, feed = found
        if words(meter.place) in self.halls - {words(self.records[rack]["hall"])}:
            return None
        if meter.feed and not is_qualifier(meter.feed):
            feed += (words(meter.feed),)
        else:
            feed += _feed_in(tokens(meter.feed), harmless) or ()
        feed += _feed_in(said := tokens(heading), frozenset(token.word for token in said)) or ()
        if not feed and (
            in_source := re.search(r"\b(?:feed|side|pdu) ([ab])\b|\b([ab]) (?:feed|side)", words(meter.source))
        ):
            feed = (in_source[1] or in_source[2],)
        left = " ".join(token.text for token in (*rest, *said))
        amps = "A" if (name, heading) != (meter.name, meter.heading) else ""
        unit = (_unit_named(meter.unit) or "?") if meter.unit else unit_in(left.replace("current", "")) or amps
        return Point(rack, feed, unit, bool({"max", "maximum", "peak"} & set(left.split())))

    def _find(self, text: str, harmless: frozenset[str]) -> tuple[str, list[Token], tuple[str, ...]] | None:
        if text.strip() in self.records:
            return text.strip(), [], ()
        found = []
        for names, rest in self._mentions(tokens(text)):
            for name in [name for name in names if name in text] or names:
                own = words(f"{self.records[name]['hall']} {self.records[name]['row']}").split()
                if (feed := _feed_in(rest, harmless | self.site_words | frozenset(own[:-1]))) is not None:
                    found.append((name, rest, feed))
        best = [each for each in found if len(each[1]) == min(len(rest) for _, rest, _ in found)]
        return best[0] if len({name for name, _, _ in best}) == 1 else None


def _without_amps(text: str, a_is_feed: bool) -> str:
    """Without the A that stands for amps, so that it is not taken for a feed."""
    if unit_in(text) != "A" or (a_is_feed and "current" not in words(text) and text.lower().count("(a)") < 2):
        return text
    return re.sub(r"(?i)^(.*)(?:[(\[]\s*a\s*[)\]]|(?<=current)[\W_]+a$)", r"\1 amps ", text)


def common_words(names: Iterable[str]) -> frozenset[str]:
    """Those in every one of several names, such as a metric's or a site's."""
    said = [set(words(name).split()) for name in set(names)]
    return frozenset(word for word in set.intersection(*said) if not word.isdecimal()) if len(said) > 1 else frozenset()
