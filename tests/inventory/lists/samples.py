"""Ways to read a list."""

from inventory.lists.reconciling import reconcile
from inventory.sitefile.guesses import free_spans
from inventory.sitefile.positions import numbers_of
from inventory.sitefile.validation import validate
from tests.inventory.files.samples import read

RACKS = "Rack,Room,Power (kW)\nA01,East,4\nA02,East,6\nA05,East,5\nB01,East,3\n"


def imported(files, answers=None):
    """The reading, the site and its reconciliation."""
    reading = read(files if isinstance(files, dict) else {"list.csv": files}, **answers or {})
    site = reading.checked_by(validate)
    return reading, site, reconcile(reading, site)


def site_of(files, answers=None):
    return imported(files, answers)[1]


def places(site):
    return {rack["name"]: (rack["hall"], rack["row"], rack["number"]) for rack in site.get("racks", ())}


def free(site):
    taken = set(places(site).values())
    runs = [run for run, _ in free_spans(site, site["positions"])]
    spots = ((run["hall"], run["row"], number) for run in runs for number in numbers_of(run))
    return sorted(f"{row}{number}" for hall, row, number in spots if (hall, row, number) not in taken)


def named(site, table):
    return {record["name"]: record for record in site.get(table, ())}
