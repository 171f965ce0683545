"""Files to NetBox objects: CSV exports, the YAML of device and rack types, and answers of the REST API."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import yaml

from inventory.files.delimited import DELIMITERS, read_rows
from inventory.files.model import Origin, SourceFile, refuse
from inventory.files.text import FALLBACK, decode, stated_encoding
from inventory.netbox.headers import SIGNATURES, columns_of, list_headed
from inventory.netbox.items import Item
from inventory.sitefile.limits import MAX_RECORDS
from inventory.sitefile.problems import Problem

KINDS = (*(kind for kind, _ in SIGNATURES), "power-port-templates")
HEAD_BYTES = 32_768
ROWS_ABOVE_HEADER = 20
REST_LIST = re.compile(r'\s*\{\s*"(?:count|next|previous|results)"\s*:')
REST_URL = re.compile(r"/api/[a-z]+/([a-z-]+)/\d+/?$")
YAML_TYPE = re.compile(r"^(?:- | +)?manufacturer:\s", re.MULTILINE)
DEEPEST_YAML = 20
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Unused columns are many. Those that may hold a limit are worth a word.
LOOKS_LIKE_A_LIMIT = re.compile(r"\bk?w\b|kva|watt|cool|kühl|capacity|kapazität|budget|limit|gpu", re.IGNORECASE)


class Header(NamedTuple):
    kind: str
    rows_above: int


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
            if _find_header(list(islice(rows, ROWS_ABOVE_HEADER)), file):
                return "csv"
        except csv.Error:
            return None
    return None


def _find_header(rows: list[list[str]], file: SourceFile) -> Header | None:
    kinds = (list_headed(row, file.name) for row in rows[:ROWS_ABOVE_HEADER])
    return next((Header(kind, index) for index, kind in enumerate(kinds) if kind), None)


class Export:
    """All the objects in some files. One that comes twice, as on overlapping pages, counts once."""

    def __init__(self, problems: list[Problem], notes: list[str]) -> None:
        self.lists: dict[str, list[Item]] = defaultdict(list)
        self.given: set[str] = set()
        self._problems, self._notes = problems, notes
        self._ids: set[tuple[str, str]] = set()
        self._csv_files: dict[str, list[tuple[str, bool]]] = defaultdict(list)
        self._announced: dict[str, tuple[int, str]] = {}
        self._count = 0

    def add(self, file: SourceFile, file_format: str) -> None:
        for item in {"csv": self._csv, "yaml": self._yaml, "rest": self._rest}[file_format](file):
            self._count += 1
            if self._count > MAX_RECORDS:
                refuse(file.name, f"There are more than {MAX_RECORDS:,} objects.", "Export one site only.")
            self.given.add(item.kind)
            if (netbox_id := item.id) is not None:
                if (item.kind, netbox_id) in self._ids:
                    continue
                self._ids.add((item.kind, netbox_id))
            self.lists[item.kind].append(item)

    def check_complete(self) -> None:
        for kind, (count, name) in self._announced.items():
            if len(self.lists[kind]) < count:
                message = f"NetBox counts {count:,} {words(kind)}, but the files hold {len(self.lists[kind]):,}."
                self._problems.append(Problem(file=name, message=message, remedy="Give the other pages too."))
        for kind, files in self._csv_files.items():
            if len(files) > 1 and not all(has_ids for _, has_ids in files) and not kind.endswith("-types"):
                message = f"{' and '.join(name for name, _ in files)} both list {words(kind)}, without IDs."
                self._problems.append(Problem(message=message, remedy="Give one of them, so that none counts twice."))

    def _csv(self, file: SourceFile) -> Iterator[Item]:
        rows = read_rows(file)
        header = _find_header(rows, file)
        if header is None:
            refuse(file.name, "Its columns cannot be told apart.", "Export the list from NetBox again.")
        headers = [cell.strip() for cell in rows[header.rows_above]]
        columns = columns_of(header.kind, headers)
        titles = {name: headers[index] for name, index in columns.items()}
        self.given.add(header.kind)
        self._csv_files[header.kind].append((file.name, "id" in columns))
        if unused := [title for title in headers if LOOKS_LIKE_A_LIMIT.search(title) and title not in titles.values()]:
            self._notes.append(f"{file.name}: these columns are not read: {', '.join(unused)}.")
        width = max(index for index, title in enumerate(headers) if title) + 1
        for number, cells in enumerate(rows[header.rows_above + 1 :], header.rows_above + 2):
            if not "".join(cells).strip() or [cell.strip() for cell in cells] == headers:
                continue
            values = {name: cells[index] for name, index in columns.items() if index < len(cells)}
            item = Item(header.kind, values, Origin(file.name, None, number, titles), self._problems)
            if any(cell.strip() for cell in cells[width:]):
                item.fault(None, "The row has more cells than the header.", "Put quotes round a cell with a comma.")
            elif number == len(rows) and len(cells) < width and not _ends_its_line(file):
                item.fault(None, "The file ends in the middle of this row.", "Export the list from NetBox again.")
            else:
                yield item

    def _yaml(self, file: SourceFile) -> Iterator[Item]:
        entries = [entry for part in _load_yaml(file) for entry in (part if isinstance(part, list) else [part])]
        if not entries:
            refuse(file.name, "The file is empty.", "Give NetBox's YAML for a device type or a rack type.")
        for entry in entries:
            if not isinstance(entry, dict) or not {"manufacturer", "model"} <= entry.keys():
                message = "This YAML is not a NetBox device type or rack type, which has a manufacturer and a model."
                refuse(file.name, message, "Give a site as JSON, a workbook or CSV.")
            if "u_height" in entry:
                kind = "rack-types" if {"form_factor", "width", "desc_units"} & entry.keys() else "device-types"
                yield Item(kind, entry, Origin(file.name), self._problems)
            else:
                self.given.add("module-types")
                self._notes.append(
                    f"{file.name} has no u_height, so it is a module type, such as a power supply. It is not used: "
                    "nothing says which devices hold it, and a supply's rating is not a draw."
                )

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
        if kind not in KINDS:
            self._notes.append(f"{file.name} holds {words(kind)}, which are not used.")
            return
        self.given.add(kind)
        if isinstance(page.get("count"), int):
            self._announced[kind] = max(self._announced.get(kind, (0, "")), (page["count"], file.name))
        for entry in results:
            yield Item(kind, entry, Origin(file.name), self._problems)


def words(kind: str) -> str:
    return kind.replace("-", " ")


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
