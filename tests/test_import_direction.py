"""inventory <- planner -> optimizer, and nothing else."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("inventory", {"planner", "optimizer", "tests"}),
        ("optimizer", {"planner", "inventory", "django", "rest_framework", "celery", "tests"}),
        ("planner", {"pulp", "highspy", "tests"}),
    ],
)
def test_imports_go_one_way(package, forbidden):
    imports = {(path, name) for path in (ROOT / package).rglob("*.py") for name in imported_packages(path)}
    assert package in {name for _, name in imports}
    assert [(path, name) for path, name in imports if name in forbidden] == []
