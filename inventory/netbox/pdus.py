"""A rack PDU that is weaker than its feed limits that feed."""

import math
import re
from collections.abc import Sequence

from inventory.files import asking
from inventory.netbox.builder import NetBoxBuilder
from inventory.netbox.loads import Distributor
from inventory.netbox.power import Feed
from inventory.sitefile.provenance import assume

# Less than this is what the PDU itself draws.
SMALLEST_WATTS = 1000
NEMA = re.compile(r"nema[ -]l?(\d+)-(\d+)p")
THREE_PHASE_NEMA = ("15", "21", "22")
IEC_AMPS = {"c14": 10, "c20": 16}


def limit_feeds(builder: NetBoxBuilder, pdus: Sequence[Distributor], feeds: Sequence[Feed]) -> None:
    """Cables are not read. The PDUs are shared evenly among the feeds, and the weakest share limits every feed."""
    for feed in feeds if pdus else ():
        rated = sorted(((_rating(builder, pdu, feed), pdu.type_name) for pdu in pdus), reverse=True)
        shares = [rated[start :: len(feeds)] for start in range(min(len(feeds), len(rated)))]
        weakest = min(shares, key=lambda share: sum(kw for (kw, _), _ in share))
        if (kw := sum(kw for (kw, _), _ in weakest)) < feed.kw - 0.001:
            feed.kw = feed.record["capacity_kw"] = math.floor(round(kw * 1000, 6)) / 1000
            feed.record["description"] += f", limited by its PDU ({weakest[0][1]})"
            if why := next((why for (_, why), _ in weakest if why), ""):
                assume(feed.record, "capacity_kw", why)


def _rating(builder: NetBoxBuilder, pdu: Distributor, feed: Feed) -> tuple[float, str]:
    """In kW, with the reason if it is a guess."""
    key = f"pdu_kw:{pdu.type_name}"
    kw, why = pdu.rating_watts / 1000 if pdu.rating_watts >= SMALLEST_WATTS else math.inf, ""
    plug_kw = max(filter(None, (_plug_kw(port.word("type"), feed) for port in pdu.ports)), default=math.inf)
    if plug_kw < kw:
        kw, why = plug_kw, "what the plug of its PDU carries"
    builder.accept(key)
    if kw < feed.kw - 0.001 or builder.is_answered(key):
        help = f"It is weaker than its feed. The default is {why or 'the maximum draw of its inlet'}."
        about = {"topic": asking.POWER, "subject": pdu.type_name, "heading": "Usable rating"}
        answer = builder.ask_number(key, f"Rating of {pdu.type_name}", "kW", min(kw, feed.kw), help, **about)
        if builder.is_answered(key):
            return answer, ""
    return kw, why


def _plug_kw(plug: str, feed: Feed) -> float | None:
    if match := NEMA.fullmatch(plug):
        amps, phases = int(match[2]), 3 if match[1] in THREE_PHASE_NEMA else 1
    else:
        amps, phases = IEC_AMPS.get(plug.removeprefix("iec-60320-"), 0), 1
    # A plug that cannot go into this feed is on something else, such as another PDU, or is a slip.
    fits = amps and feed.record["amps"] and phases == feed.record["phases"]
    return feed.circuit_kw * amps / feed.record["amps"] if fits else None
