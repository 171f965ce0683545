"""Rows under the header that are not records: totals, notes, and the header again after a page break."""

import re
from collections import Counter

from inventory.files.escaping import COMMENT_START, RULE, TOTAL, is_guarded
from inventory.files.grid import Cell, text_of
from inventory.files.headers import Layout
from inventory.files.numbers import parse_written
from inventory.sitefile.fields import NUMERIC_KINDS, Record

PROSE = re.compile(r"[*#]|\w+:\s|(\S+\s+){3}\S|(?:end of|exported|generated|printed|page) ", re.IGNORECASE)
TOTAL_ROW = "a total"
DOUBTFUL_TOTAL = "a total that does not add up"


class Remarks:
    """Judges a sheet's rows in order. `records` is the growing list of those that were kept."""

    def __init__(self, layout: Layout, records: list[Record]) -> None:
        self.records = records
        self.banners = layout.grid.banners
        self.header = [column.header for column in layout.columns]
        self.is_wide = sum(map(bool, self.header)) > 1
        self.figures = {field.name for _, field in layout.mapped if field.kind in NUMERIC_KINDS}
        self.summed = 0
        self.sums: Counter[str] = Counter()
        self.sums_at_last_total: Counter[str] = Counter()

    def judge(
        self, number: int, cells: list[Cell], record: Record, *, complete: bool, after_gap: bool, faulty: bool
    ) -> str:
        """What the row is, or nothing if it is a record. `complete` means that it has every required field."""
        first = next(filter(None, map(text_of, cells)), "")
        suspect = (
            faulty or after_gap or number in self.banners or first in self.header or first.startswith(COMMENT_START)
        )
        if is_guarded(first) or (complete and not (suspect or TOTAL.search(first) or RULE.fullmatch(first))):
            return ""
        texts = [text_of(cell) for cell in cells]
        if all(RULE.fullmatch(text) for text in texts if text):
            return "a line"
        if self.is_wide and list(filter(None, texts)) == list(filter(None, self.header)):
            return "the header again"
        labels = list(dict.fromkeys(text for cell, text in zip(cells, texts, strict=True) if _is_label(cell, text)))
        if total := self._total(labels, record, complete):
            return total
        alone = set(texts) <= {"", first}
        if first.startswith(COMMENT_START) and (alone or not complete):
            return "a note"
        if alone and self.is_wide and (number in self.banners or (after_gap and PROSE.match(first))):
            return "a note"
        return ""

    def _total(self, labels: list[str], record: Record, complete: bool) -> str:
        bare = any(TOTAL.fullmatch(label.strip(" :")) for label in labels)
        labelled = len(labels) == 1 and bool(TOTAL.search(labels[0]))
        if not (labelled or (not complete and (bare or not labels))):
            return ""
        figures = {name: record[name] for name in self.figures if name in record}
        adds_up = self._adds_up(figures)
        if adds_up or (not complete and labels) or (bare and not figures):
            self.sums_at_last_total = self.sums.copy()
            return TOTAL_ROW if adds_up or not figures else "a total, though not of the rows above it"
        return DOUBTFUL_TOTAL if bare else ""

    def _adds_up(self, figures: dict[str, float]) -> bool:
        """To the sum of all the rows above, or of those since the last subtotal, give or take rounding."""
        for record in self.records[self.summed :]:
            self.sums.update({name: record.get(name) or 0 for name in self.figures})
            self.sums.update({f"all {name}": record.get(name, 0) * record.get("quantity", 1) for name in self.figures})
        self.summed = len(self.records)
        return any(
            value and abs(self.sums[key] - start - value) <= min(0.5, value / 100)
            for name, value in figures.items()
            for key in (name, f"all {name}")
            for start in (0, self.sums_at_last_total[key])
        )


def _is_label(cell: Cell, text: str) -> bool:
    return isinstance(cell, str) and bool(text.strip("?-–—")) and not text.startswith("=") and not parse_written(text)
