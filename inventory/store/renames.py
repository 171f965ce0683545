"""What an edit of a site renames, for those who hold names that no table of the site refers to."""

from inventory.sitefile.fields import Record
from inventory.store.edits import Edit

FOLLOWED = ("halls", "power_nodes", "server_profiles")


class Renames:
    """From stored names to those of the validated edit."""

    def __init__(self, site: Edit) -> None:
        self._names = {
            (table, entry.stored["name"]): entry.record["name"]
            for table in FOLLOWED
            for entry in site.entries[table]
            if entry.stored and entry.stored["name"] != entry.record["name"]
        }
        self._rows = site.renamed_rows

    def __bool__(self) -> bool:
        return bool(self._names or self._rows)

    def name(self, table: str, stored: str) -> str:
        return self._names.get((table, stored), stored)

    def row(self, hall: str, row: str, number: int) -> str:
        parts = self._rows.get((self.name("halls", hall), row), ())
        return next((name for numbers, name in parts if numbers is None or number in numbers), row)

    def place(self, record: Record) -> Record:
        """A record that has a hall, a row and a number."""
        hall = record["hall"]
        return record | {"hall": self.name("halls", hall), "row": self.row(hall, record["row"], record["number"])}
