"""The scenario's keys that describe the training cluster. Each of SECTIONS is one record; each of LISTS is a table."""

from inventory.sitefile.fields import Table

SECTIONS: tuple[Table, ...] = ()
LISTS: tuple[Table, ...] = ()
