"""What a check reports."""

from typing import NamedTuple


class Finding(NamedTuple):
    """`title` names a record of `table`, and `field` is where to mend it. `also` is a second record that would do."""

    table: str | None
    title: str | None
    field: str | None
    sentence: str
    also: tuple[str, str, str] | None = None
