"""Names for hosts, switches and storage units. Each starts with its rack's, so a later phase repeats none."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping

from optimizer.site.hardware import Record
from optimizer.site.problem import Place

RackNames = Mapping[tuple[str, str, int], str]
# Gives the names of a reviewed plan's new racks.
NameRacks = Callable[[Record], RackNames]

# Slurm takes 64 characters for a switch, whose name is a host's with a prefix.
LONGEST_STEM = 52


def device_names(racks: RackNames | None, devices: Iterable[tuple[Place, str]]) -> Iterator[str]:
    """For each device's place and kind. With no names for the racks, each kind is numbered through."""
    seen: Counter[str] = Counter()
    for place, kind in devices:
        stem = kind if racks is None else f"{racks[place]}-{kind}"
        seen[stem] += 1
        yield f"{stem}{seen[stem]:0{4 if racks is None else 2}}"


def host_stems(racks: RackNames, standing: Iterable[str]) -> dict[tuple[str, str, int], str]:
    """Each rack's name as a host name may start, and unlike that of any other rack, new or `standing`."""
    taken, stems = {_spelled(name).lower() for name in standing}, {}
    for place, name in racks.items():
        stem = _spelled(name)
        stems[place] = _marked(stem, name) if stem.lower() in taken else stem
        taken.add(stems[place].lower())
    return stems


def _spelled(name: str) -> str:
    """In ASCII letters, digits and hyphens."""
    plain = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    stem = "-".join(re.findall(r"[A-Za-z0-9]+", plain))
    loses_letters = any(char.isalnum() and not char.isascii() for char in plain)
    return stem if 0 < len(stem) <= LONGEST_STEM and not loses_letters else _marked(stem, name)


def _marked(stem: str, name: str) -> str:
    """A checksum tells apart names that are spelled alike."""
    mark = f"r{zlib.crc32(name.encode()):08x}"
    return f"{mark}-{stem[len(mark) + 1 - LONGEST_STEM :].lstrip('-')}".rstrip("-")
