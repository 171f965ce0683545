"""The map in CONTRIBUTING.md: inventory <- planner -> optimizer, layers inside each, and no import cycle."""

import ast
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]

# Lowest first. A layer may import only those before it.
LAYERS = {
    "inventory": [
        "sitefile",
        "migrations",
        "models",
        "generator",
        "files",
        "lists",
        "readings",
        "netbox",
        "store",
        "intake",
    ],
    "optimizer": ["site", "checking", "placing", "search", "model", "solving", "report", "studies", "jobs", "cluster"],
    "planner": [
        "settings",
        "celery",
        "planning",
        "exports",
        "history",
        "accounts",
        "ui",
        "rest",
        "workers",
        "sites",
        "imports",
        "runs",
        "results",
        "editors",
        "decisions",
        "operations",
        "urls",
        "wsgi",
        "api",
        "cli",
    ],
}
FORBIDDEN = {
    "inventory": {"planner", "optimizer", "tests"},
    "optimizer": {"planner", "inventory", "django", "rest_framework", "celery", "tests"},
    "planner": {"pulp", "highspy", "tests"},
}
ENTRY_POINTS = {"__init__", "__main__"}


@cache
def imports_of(folder):
    """Pairs of importer and imported, each as the parts of its dotted name. Imports inside functions count."""
    root = folder.parent
    files = {path.relative_to(root).with_suffix("").parts: path for path in folder.rglob("*.py")}

    def module(parts):
        for candidate in (parts, (*parts, "__init__"), parts[:-1], (*parts[:-1], "__init__")):
            if candidate in files:
                return candidate
        return parts

    pairs = set()
    for importer, path in files.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                pairs |= {(importer, module(tuple(alias.name.split(".")))) for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = (*importer[: -node.level or 0], *(node.module.split(".") if node.module else ()))
                pairs |= {(importer, module((*base, alias.name))) for alias in node.names}
    return sorted(pairs)


def inner_imports(folder):
    return [(a, b) for a, b in imports_of(folder) if a != b and b[0] == folder.name]


def upward_imports(folder, layers):
    return [
        f"{'.'.join(a)} imports {'.'.join(b)}"
        for a, b in inner_imports(folder)
        if a[1] in layers and b[1] in layers and layers.index(b[1]) > layers.index(a[1])
    ]


def cycle_in(folder):
    """Counts each import between the two members of the innermost package that holds both of its ends.

    Any cycle among modules is then a cycle among the members of some package, and so is one among packages.
    """
    graph = defaultdict(set)
    for a, b in inner_imports(folder):
        depth = next(i for i, (x, y) in enumerate(zip(a, b, strict=False), 1) if x != y)
        graph[".".join(b[:depth])].add(".".join(a[:depth]))
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return []


@pytest.mark.parametrize("package", LAYERS)
def test_imports_go_one_way(package):
    assert inner_imports(ROOT / package)
    assert [(a, b) for a, b in imports_of(ROOT / package) if b[0] in FORBIDDEN[package]] == []


@pytest.mark.parametrize("package", LAYERS)
def test_every_member_is_a_layer(package):
    members = {path.relative_to(ROOT).with_suffix("").parts[1] for path in (ROOT / package).rglob("*.py")}
    assert members - ENTRY_POINTS == set(LAYERS[package])


@pytest.mark.parametrize("package", LAYERS)
def test_a_layer_imports_only_those_beneath_it(package):
    assert upward_imports(ROOT / package, LAYERS[package]) == []


@pytest.mark.parametrize("package", LAYERS)
def test_there_is_no_import_cycle(package):
    assert cycle_in(ROOT / package) == []


def test_planning_and_exports_need_no_django_project():
    """`hallplan plan` runs them with no settings and no database. Django's text functions need neither."""
    imported = {b for a, b in imports_of(ROOT / "planner") if a[1] in ("planning", "exports")}
    assert {b[:3] for b in imported if b[0] in ("django", "rest_framework")} <= {("django", "utils", "text")}


@pytest.mark.parametrize("package", LAYERS)
def test_every_package_says_what_it_holds(package):
    inits = [path for path in (ROOT / package).rglob("__init__.py") if path.parent.name != "migrations"]
    assert [path for path in inits if not ast.get_docstring(ast.parse(path.read_bytes()))] == []


@pytest.mark.parametrize(
    ("sources", "cycle", "upward"),
    [
        ({"low/a": "", "high/b": "from app.low import a"}, set(), 0),
        ({"low/a": "def f():\n from . import b", "low/b": "from app.low.a import f"}, {"app.low.a", "app.low.b"}, 0),
        ({"low/a": "import app.high.b", "high/b": "", "high/c": "from ..low import a"}, {"app.low", "app.high"}, 1),
    ],
)
def test_the_checks_find_what_is_planted(tmp_path, sources, cycle, upward):
    for name, source in sources.items():
        path = tmp_path / "app" / f"{name}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
    assert set(cycle_in(tmp_path / "app")) == cycle
    assert len(upward_imports(tmp_path / "app", ["low", "high"])) == upward
