"""The site as it is being put together, with the questions that come up on the way and all that is left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from inventory.files import asking
from inventory.files.asking import Asker, answers_in, listed
from inventory.files.model import Answers, LeftOut, Reading
from inventory.lists.builder import unique
from inventory.netbox import marks
from inventory.netbox.items import Item
from inventory.sitefile.fields import Record

# Where a field of a record came from, for a problem that validation finds later.
COLUMNS = {"height_u": "u_height", "position_u": "position", "volts": "voltage", "amps": "amperage"}


@dataclass
class _Tally:
    names: dict[str, None] = field(default_factory=dict)
    rows: int = 0
    watts: float = 0


class NetBoxBuilder(Asker):
    def __init__(self, reading: Reading, answers: Answers, stored_site: Mapping[str, Any] | None) -> None:
        super().__init__(reading, answers, answers_in(stored_site, marks.ANSWERS))
        self.document: Record = {"format": 1}
        self.stored = stored_site
        self.earlier_site = answers_in(stored_site, marks.ANSWERS).get("netbox_site")
        self._names: dict[str, dict[str, int]] = {}
        self._left_out: dict[tuple[str, str, str], _Tally] = {}

    def add(self, table: str, source: Item | None = None, /, **fields: Any) -> Record:
        record = {name: value for name, value in fields.items() if value is not None and value not in ("", [])}
        records = self.document.setdefault(table, [])
        if source:
            columns = source.origin.columns
            named = {name: columns[own] for name in record if (own := COLUMNS.get(name, name)) in columns}
            self.reading.origins[table, len(records)] = source.origin._replace(columns=named)
        records.append(record)
        return record

    def add_named(self, table: str, source: Item, name: str, /, **fields: Any) -> Record:
        return self.add(table, source, name=self.unique(table, name), external_id=source.external_id, **fields)

    def unique(self, table: str, name: str) -> str:
        return unique(name, self._names.setdefault(table, {}))

    def note(self, sentence: str, names: Sequence[str] | None = None) -> None:
        """With `names`, only if there are any."""
        _say(self.reading.notes, sentence, names)

    def warn(self, sentence: str, names: Sequence[str] | None = None) -> None:
        """For what can change a plan."""
        _say(self.reading.warnings, sentence, names)

    def leave_out(
        self, what: str, why: str, name: str = "", *, rows: int = 1, watts: float = 0, hall: str = ""
    ) -> None:
        """All that is left out of one hall for one reason makes one entry."""
        tally = self._left_out.setdefault((what, why, hall), _Tally())
        tally.rows, tally.watts = tally.rows + rows, tally.watts + watts
        if name:
            tally.names[name] = None

    def ask_site_name(self, default: str, help: str) -> None:
        """A site that is being updated keeps its name."""
        self.accept("site")
        if self.stored is None:
            self.document["site"] = self.ask_text("site", "Name of the new site", default, help, topic=asking.SITE)

    def set_stake(self, key: str, kw: float) -> None:
        questions = self.reading.questions
        questions[:] = [replace(each, stake_kw=round(kw, 3)) if each.key == key else each for each in questions]

    def finish(self) -> None:
        reading = self.reading
        for (what, why, hall), tally in self._left_out.items():
            named = f"{what}: {listed(list(tally.names))}" if tally.names else what
            reading.left_out.append(LeftOut(named, why, tally.rows, round(tally.watts / 1000, 6) or None, hall))
        reading.left_out.sort(key=lambda entry: -(entry.kw or 0))
        draws = [question for question in reading.questions if question.topic == asking.DRAWS]
        others = [question for question in reading.questions if question.topic != asking.DRAWS]
        reading.questions[:] = others + sorted(draws, key=lambda question: -(question.stake_kw or 0))


def _say(said: list[str], sentence: str, names: Sequence[str] | None) -> None:
    text = sentence if names is None else f"{sentence}: {listed([name[:80] for name in dict.fromkeys(names)])}."
    if (names is None or names) and text not in said:
        said.append(text)
