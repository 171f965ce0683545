"""Names are unique, every name that is used exists, and parents form trees."""

from collections.abc import Iterable

from inventory.sitefile import sizes
from inventory.sitefile.candidate import Candidate
from inventory.sitefile.catalogue import CATALOGUE, copy_for_site
from inventory.sitefile.fields import Field, Key, Kind, Table
from inventory.sitefile.problems import did_you_mean


def check_names(candidate: Candidate, tables: Iterable[Table]) -> None:
    for table in tables:
        # Two spans with one key overlap, which has a better message, and two deliveries on one day add up.
        if table.name not in ("positions", "deliveries"):
            _check_unique(candidate, table, table.key)
        if "external_id" in table.by_name:
            _check_unique(candidate, table, ("external_id",))
        for field in table.references:
            _check_reference(candidate, table, field)
            if field.name == "parent":
                _check_tree(candidate, table)
            if field.name == "alternate":
                _check_alternates(candidate)


def _check_unique(candidate: Candidate, table: Table, fields: tuple[str, ...]) -> None:
    seen: set[Key] = set()
    for index, record in candidate.each(table.name, *fields):
        key = tuple([record[name] for name in fields])
        if key in seen:
            message = f"Another {table.label} has the same {' and '.join(fields)}."
            candidate.report(table.name, index, fields[-1], message, "Change or remove one of the two.")
        seen.add(key)


def _check_reference(candidate: Candidate, table: Table, field: Field) -> None:
    """Copies hardware that only the catalogue defines."""
    if candidate.is_unreadable(field.reference):
        return
    known, built_in = candidate.named(field.reference), CATALOGUE.get(field.reference, {})
    for index, record in candidate.each(table.name, field.name):
        for name in record[field.name] if field.kind is Kind.LIST else (record[field.name],):
            if name in known:
                continue
            if name in built_in:
                candidate.append(field.reference, copy_for_site(built_in[name], candidate.tables["cooling_zones"]))
                continue
            hint = candidate.hint(name, known) or (did_you_mean(name, built_in) if built_in else "")
            message = f"There is no '{name[: sizes.MAX_NAME_LENGTH]}' in {field.reference}"
            message += " or in the catalogue." if built_in else "."
            candidate.report(table.name, index, field.name, message, f"{hint}Correct the name, or add it there.", name)


def _check_tree(candidate: Candidate, table: Table) -> None:
    records = candidate.named(table.name)
    index_of = {record["name"]: index for index, record in candidate.each(table.name, "name")}
    depths: dict[str, int] = {}
    for start in index_of:
        path: dict[str, None] = {}
        name = start
        while name in records and name not in depths and name not in path:
            path[name] = None
            name = records[name].get("parent", "")
        if name in path:
            cycle = list(path)[list(path).index(name) :]
            trail = " > ".join([*cycle[:8], *["..."] * (len(cycle) > 8), name])
            message = f"Its parents form a cycle: {trail}."
            candidate.report(table.name, index_of[name], "parent", message, "Clear or change one of these parents.")
        for depth, below in enumerate(reversed(path), depths.get(name, 0) + 1):
            depths[below] = depth
            if depth == sizes.MAX_TREE_DEPTH + 1 and name not in path:
                message = f"The tree is more than {sizes.MAX_TREE_DEPTH} levels deep here."
                candidate.report(table.name, index_of[below], "parent", message, "Merge some of its levels.")


def _check_alternates(candidate: Candidate) -> None:
    nodes, switches = candidate.named("power_nodes"), list(candidate.each("power_nodes", "name", "alternate"))
    for index, node in switches:
        candidate.require("power_nodes", index, {"alternate": "parent"})
        reached, waiting = set[str](), [node["alternate"]]
        while waiting:
            if (name := waiting.pop()) in nodes and name not in reached:
                reached.add(name)
                waiting += [nodes[name][field] for field in ("parent", "alternate") if field in nodes[name]]
        if node["name"] in reached:
            message = "Its alternate takes its own power from this node."
            candidate.report("power_nodes", index, "alternate", message, "Name a node on another path.")
