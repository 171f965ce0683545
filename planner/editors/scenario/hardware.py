"""The servers and racks that a site's scenarios may name: its own, and the catalogue's."""

from inventory.models import Site
from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.fields import Record
from inventory.sitefile.schema import TABLES
from planner.editors.tables.queries import entries_of, rows_of

# Each table, with the field of a build that names its records.
FIELDS = {"server_profiles": "server_profile", "rack_types": "rack_type"}

Hardware = dict[str, dict[str, Record]]


def hardware_of(site: Site) -> Hardware:
    return {table: CATALOGUE[table] | {record["name"]: record for record in stored(site, table)} for table in FIELDS}


def stored(site: Site, table: str) -> list[Record]:
    pks = rows_of(site, TABLES[table]).order_by("ordinal").values_list("pk", flat=True)
    return [entry.record for entry in entries_of(site, TABLES[table], list(pks))]
