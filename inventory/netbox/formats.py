"""Files to NetBox objects: CSV exports, the YAML of device and rack types, and answers of the REST API."""

import csv
import io
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

import yaml

from inventory.files.delimited import DELIMITERS, read_rows
from inventory.files.model import Origin, SourceFile, refuse
from inventory.files.text import FALLBACK, decode, stated_encoding
from inventory.netbox import custom, mapping, marks, nautobot
from inventory.netbox.builder import NetBoxBuilder
from inventory.netbox.headers import NEEDED
from inventory.netbox.items import LEAVE_OUT, Item, folded, words
from inventory.netbox.mapping import ROWS_ABOVE_HEADER, find_header
from inventory.sitefile.sizes import MAX_RECORDS

KINDS = (*NEEDED, "power-port-templates", "module-types")
HEAD_BYTES = 32_768
REST_LIST = re.compile(r'\s*\{\s*"(?:count|next|previous|results)"\s*:')
REST_URL = re.compile(r"/api/[a-z]+/([a-z-]+)/\d+/?$")
YAML_TYPE = re.compile(r"^(?:- | +)?manufacturer:\s", re.MULTILINE)
DEEPEST_YAML = 20
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
EXPORT_NAME = re.compile(r"(?:netbox|nautobot)_.*\.csv", re.IGNORECASE)
OWN_TABLE = re.compile(r"\b(?:hall|row|power_kw|capacity_kw|height_u)\b", re.IGNORECASE)
# What tells one object from another where a file has no IDs.
IDENTITY = (
    *("site", "location", "rack_group", "ancestor 0", "rack", "device", "power_panel", "cooling_source"),
    *("manufacturer", "model", "name", "module_bay", "units"),
)


def _head(file: SourceFile) -> str:
    return file.data[:HEAD_BYTES].decode(stated_encoding(file.data) or FALLBACK, "replace").lstrip("\ufeff")


def format_of(file: SourceFile) -> str | None:
    """Looks only at the start of the file, and never refuses it."""
    head = _head(file)
    if REST_LIST.match(head):
        return "rest"
    if head.lstrip().startswith(("{", "PK\x03")):
        return None
    if file.suffix in (".yaml", ".yml") or YAML_TYPE.search(head):
        return "yaml"
    for delimiter in DELIMITERS:
        try:
            rows = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
            if find_header(list(islice(rows, ROWS_ABOVE_HEADER)), file.name):
                return "csv"
        except csv.Error:
            return None
    return None


def is_named_as_an_export(file: SourceFile) -> bool:
    """NetBox names its exports alike in every language. One with Hallplan's own headers has been rewritten."""
    name, header = PurePosixPath(file.name).name, _head(file).partition("\n")[0]
    return bool(EXPORT_NAME.fullmatch(name)) and not OWN_TABLE.search(header)


class Export:
    """All the objects in some files. One that comes twice, as on overlapping pages, counts once.

    `given` are the kinds that the files list, be it with no object. `unread` are the files that were left out.
    """

    def __init__(self, builder: NetBoxBuilder, encoding: str = "") -> None:
        self.lists: dict[str, list[Item]] = defaultdict(list)
        self.given: set[str] = set()
        self.unread: list[str] = []
        self.is_nautobot = False
        self._builder, self._encoding = builder, encoding
        self._ids: set[tuple[str, str]] = set()
        self._announced: dict[str, tuple[int, str]] = {}

    @property
    def product(self) -> str:
        return "Nautobot" if self.is_nautobot else "NetBox"

    def add(self, file: SourceFile) -> None:
        builder, file_format = self._builder, format_of(file)
        if not file_format and not file.data.strip():
            refuse(file.name, "The file is empty.", "Export it from NetBox again, or leave it out.")
        if not file_format and file.suffix not in (".csv", ".tsv"):
            builder.leave_out("Files", "They are none of NetBox's lists.", file.name, rows=0)
            if file.suffix not in (".txt", ".md"):
                builder.warn(f"{file.name} is not read with NetBox's files. Import it into the site afterwards.")
            return
        # Two folders may hold files of one name.
        text = decode(file, self._encoding).encode() if self._encoding else file.data
        file = SourceFile(builder.unique("files", file.name), text)
        for item in {"csv": self._csv, "yaml": self._yaml, "rest": self._rest}[file_format or "csv"](file):
            builder.reading.rows_read += 1
            if builder.reading.rows_read > MAX_RECORDS:
                refuse(file.name, f"There are more than {MAX_RECORDS:,} objects.", "Export one site only.")
            self.given.add(item.kind)
            if item.id is not None and (item.kind, item.id) in self._ids:
                self._leave_out_repeat(item)
            else:
                self._ids.add((item.kind, item.id or ""))
                self.lists[item.kind].append(item)

    def finish(self) -> None:
        for kind, (count, name) in self._announced.items():
            if len(self.lists[kind]) < count:
                message = f"NetBox counts {count:,} {words(kind)}, but the files hold {len(self.lists[kind]):,}."
                self._builder.fault(message, "Give the other pages too.", file=name)
        for kind, items in self.lists.items():
            is_in_several_files = len({item.origin.file for item in items}) > 1
            if is_in_several_files and not kind.endswith("-types") and not all(item.id for item in items):
                items[:] = self._without_repeats(items)
        self._leave_out_remarks()
        self._unify_sites()
        if self.is_nautobot:
            nautobot.place_all(self.lists)
        self._builder.note("These files are none of the lists that are read, and are left out", self.unread)

    def _leave_out_remarks(self) -> None:
        """A total or a note among the racks has no name, or neither the place nor the status that they have."""
        racks, fields = self.lists["racks"], ("site", "location", "status")
        bare = {rack for rack in racks if not any(map(rack.raw, fields))}
        remarks = {rack for rack in racks if not rack.name or (rack in bare and len(bare) * 2 < len(racks))}
        if len(remarks) == len(racks):
            return
        places = [f"{rack.origin.file} row {rack.origin.row}" for rack in racks if rack in remarks]
        for place in places:
            self._builder.leave_out("Rows that are no racks", "They have no name, or no place and no status.", place)
        self._builder.warn("These rows are left out, as they have no name, or no place and no status", places)
        racks[:] = [rack for rack in racks if rack not in remarks]

    def _unify_sites(self) -> None:
        """A site that is typed in two ways is one site, or its load would be left out as another's."""
        typed = [item for items in self.lists.values() for item in items if isinstance(item.values.get("site"), str)]
        counts = Counter(item.values["site"] for item in typed)
        usual = {folded(name.strip()): name for name, _ in reversed(counts.most_common())}
        spelling = {name: usual[folded(name.strip())] for name in counts}
        for item in typed:
            if spelling[item.values["site"]] != item.values["site"]:
                item.values = {**item.values, "site": spelling[item.values["site"]]}

    def _without_repeats(self, items: list[Item]) -> Iterator[Item]:
        """Equal rows within one file are separate objects. Rows that another file repeats count once."""
        fields = [name for name in IDENTITY if all(name in item.values for item in items)]
        counts: Counter[tuple[object, ...]] = Counter()
        seen, repeats = set(), []
        for item in items:
            key = tuple(map(item.text, fields))
            counts[item.origin.file, key] += 1
            if (key, counts[item.origin.file, key]) in seen:
                self._leave_out_repeat(item)
                repeats.append(item.name or item.text("device"))
            else:
                seen.add((key, counts[item.origin.file, key]))
                yield item
        self._builder.warn(f"Two files list these {words(items[0].kind)} without IDs, and the first counts", repeats)

    def _leave_out_repeat(self, item: Item) -> None:
        watts = item.number_if_sound("allocated_draw", "W") or 0
        self._builder.leave_out("Rows that come twice in", "They count once.", item.origin.file, watts=watts)

    def _csv(self, file: SourceFile) -> Iterator[Item]:
        builder, rows = self._builder, read_rows(file)
        if not any(cell.strip() for row in rows[:ROWS_ABOVE_HEADER] for cell in row):
            refuse(file.name, "The file has no header.", "Export it from NetBox again, or leave it out.")
        header = mapping.choose_list(builder, file.name, rows)
        headers, body = [cell.strip() for cell in rows[header.rows_above]], rows[header.rows_above + 1 :]
        if header.kind == LEAVE_OUT:
            self._leave_out_file(file.name, sum(any(map(str.strip, cells)) for cells in body))
            return
        columns = mapping.choose_columns(builder, file.name, header, headers, body)
        titles = {name: headers[index] for name, index in columns.items()}
        self.given.add(header.kind)
        self.is_nautobot |= nautobot.is_its(headers)
        width = max(index for index, title in enumerate(headers) if title) + 1
        for number, cells in enumerate(body, header.rows_above + 2):
            if not "".join(cells).strip() or [cell.strip() for cell in cells] == headers:
                continue
            values = {name: cells[index] for name, index in columns.items() if index < len(cells)}
            item = Item(header.kind, values, Origin(file.name, None, number, titles), builder)
            if any(cell.strip() for cell in cells[width:]):
                item.fault(None, "The row has more cells than the header.", "Put quotes round a cell with a comma.")
            elif number == len(rows) and len(cells) < width and not _ends_its_line(file):
                item.fault(None, "The file ends in the middle of this row.", "Export the list from NetBox again.")
            else:
                yield item

    def _leave_out_file(self, name: str, rows: int) -> None:
        builder = self._builder
        self.unread.append(name)
        builder.reading.rows_read += rows
        builder.leave_out("Files", "They are none of the lists that are read.", name, rows=rows)

    def _yaml(self, file: SourceFile) -> Iterator[Item]:
        entries = [entry for part in _load_yaml(file) for entry in (part if isinstance(part, list) else [part])]
        if not entries:
            refuse(file.name, "The file is empty.", "Give NetBox's YAML for a device type or a rack type.")
        for entry in entries:
            if not isinstance(entry, dict) or not {"manufacturer", "model"} <= entry.keys():
                message = "This YAML is not a NetBox device type or rack type, which has a manufacturer and a model."
                refuse(file.name, message, "Give a site as JSON, a workbook or CSV.")
            kind = "rack-types" if {"form_factor", "width", "desc_units"} & entry.keys() else "device-types"
            yield Item(kind if "u_height" in entry else "module-types", entry, Origin(file.name), self._builder)

    def _rest(self, file: SourceFile) -> Iterator[Item]:
        try:
            page = json.loads(decode(file))
        except (ValueError, RecursionError) as error:
            refuse(file.name, f"This answer of NetBox's API is not valid JSON: {error}.", "Save it again.")
        results = page.get("results")
        if not isinstance(results, list) or not all(isinstance(entry, dict) for entry in results):
            refuse(file.name, "It has no list of `results`.", "Save one of NetBox's lists, such as /api/dcim/racks/.")
        url = REST_URL.search(str(results[0].get("url"))) if results else None
        kind = url[1] if url else file.stem
        builder = self._builder
        if kind not in KINDS:
            self._leave_out_file(file.name, len(results))
            return
        if page.get(marks.FORBIDDEN):
            builder.warn(f"The token may not view {words(kind)}, so any that NetBox has are not read.")
            return
        self.given.add(kind)
        if isinstance(page.get("count"), int):
            self._announced[kind] = max(self._announced.get(kind, (0, "")), (page["count"], file.name))
        extras: list[dict[str, Any]] = [
            entry["custom_fields"] if isinstance(entry.get("custom_fields"), dict) else {} for entry in results
        ]
        names = dict.fromkeys(name for extra in extras for name in extra) if kind in custom.MEANINGS else {}
        figures = [name for name in names if mapping.is_unread_figure(name, (extra.get(name) for extra in extras))]
        fields = {name: mapping.ask_figure(builder, file.name, kind, name) for name in figures}
        for entry, extra in zip(results, extras, strict=True):
            entry |= {field: extra.get(name) for name, field in fields.items() if field not in ("", LEAVE_OUT)}
            yield Item(kind, entry, Origin(file.name), builder)


def _ends_its_line(file: SourceFile) -> bool:
    return file.data.rstrip(b"\0").endswith((b"\n", b"\r"))


def _load_yaml(file: SourceFile) -> list[Any]:
    text = decode(file)
    try:
        # Checked first, because the loader recurses, and aliases can make a small file stand for a huge one.
        depth = 0
        for event in yaml.parse(text, LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > DEEPEST_YAML or isinstance(event, yaml.AliasEvent):
                refuse(file.name, "This YAML has aliases or is nested too deeply.", "Write each type out in full.")
            # PyYAML raises all sorts of errors for a value that does not suit its tag, and NetBox writes none.
            if tag := getattr(event, "tag", None):
                row = event.start_mark.line + 1 if event.start_mark else None
                refuse(file.name, f"This YAML has the tag {tag}.", "Remove it.", row=row)
        return [part for part in yaml.load_all(text, LOADER) if part is not None]
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        reason = getattr(error, "problem", None) or str(error).splitlines()[0]
        refuse(file.name, f"This is not valid YAML: {reason}.", "Correct it.", row=mark and mark.line + 1)
