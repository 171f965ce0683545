"""Reads a site's inventory into an Edit, and writes a validated Edit back."""

from collections.abc import Callable, Iterator

from inventory.models import MODELS, Site
from inventory.sitefile.schema import FORMAT, SITE, TABLES
from inventory.store.edits import Edit, Entry
from inventory.store.mapping import TableMapping, batches

Progress = Callable[[int, int], None]

SITE_MAPPING = TableMapping(SITE, Site, {"site": "name", "format": ""})
MAPPINGS = {name: TableMapping(table, MODELS[name]) for name, table in TABLES.items()}
RECORDS_PER_STEP = 5_000


def new_site() -> Edit:
    return Edit(SITE, TABLES)


def load_site(site: Site) -> Edit:
    heads = SITE_MAPPING.load(Site.objects.filter(pk=site.pk))
    if not heads:
        raise Site.DoesNotExist(f"The site '{site}' has been deleted.")
    heads[0].record = heads[0].stored = {"format": FORMAT} | heads[0].record
    entries = {
        name: mapping.load(mapping.model._default_manager.filter(site=site).order_by("ordinal"))
        for name, mapping in MAPPINGS.items()
    }
    return Edit(SITE, TABLES, heads[0], entries)


def save_site(site: Site, edit: Edit, on_progress: Progress | None = None) -> None:
    """Call it in a transaction that holds the site's lock."""
    for name, value in SITE_MAPPING.attributes(edit.head.record).items():
        setattr(site, name, value)
    site.revision += 1
    site.save()
    pending = {name: number_entries(edit, name) for name in TABLES}
    done, total = 0, sum(map(len, pending.values()))
    ids = ids_of(edit)
    for name, entries in pending.items():
        for written in _write_table(site, MAPPINGS[name], entries, edit.deleted[name], ids):
            done += written
            if on_progress:
                on_progress(done, total)
    for name in reversed(TABLES):
        MAPPINGS[name].delete(edit.deleted[name])


def ids_of(edit: Edit) -> dict[str, dict[str, int]]:
    return {name: _ids(entries) for name, entries in edit.entries.items()}


def _ids(entries: list[Entry]) -> dict[str, int]:
    return {entry.record["name"]: entry.pk for entry in entries if entry.pk and "name" in entry.record}


def number_entries(edit: Edit, table: str) -> list[Entry]:
    """Sets the ordinals, leaving stored ones alone if it can. Returns the entries that must be written."""
    renumber, pending, last = edit.is_reordered(table), [], -1
    for entry in edit.entries[table]:
        last = last + 1 if renumber or entry.stored is None else entry.ordinal
        if entry.is_dirty or entry.ordinal != last:
            entry.ordinal = last
            pending.append(entry)
    return pending


def _write_table(
    site: Site, mapping: TableMapping, entries: list[Entry], deleted: list[Entry], ids: dict[str, dict[str, int]]
) -> Iterator[int]:
    """Yields how many records each step wrote."""
    stored, new = [entry for entry in entries if entry.pk], [entry for entry in entries if not entry.pk]
    mapping.set_aside([*deleted, *filter(_changes_identity, stored)])
    own_ids = ids[mapping.table.name]
    while new:
        # Parents go in before their children, who need their primary keys.
        ready = [entry for entry in new if "parent" not in entry.record or entry.record["parent"] in own_ids]
        for batch in batches(ready, RECORDS_PER_STEP):
            mapping.insert(site, batch, ids)
            yield len(batch)
        own_ids.update(_ids(ready))
        new = [entry for entry in new if not entry.pk]
    for batch in batches(stored, RECORDS_PER_STEP):
        mapping.update(batch, ids)
        yield len(batch)


def _changes_identity(entry: Entry) -> bool:
    stored, fields = entry.stored or {}, ("name", "external_id", "hall", "row", "first", "number")
    return entry.relinked or any(entry.record.get(field) != stored.get(field) for field in fields)


class StaleSite(Exception):
    """The site has changed since the caller looked at it."""
