"""A template that is named only in a rare branch must exist all the same."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_every_template_that_is_named_exists():
    files = [*ROOT.glob("templates/**/*.html"), *ROOT.glob("planner/**/*.py")]
    named = {name for path in files for name in re.findall(r"""["']([\w/]+\.html)""", path.read_text())}
    named.remove("floor.html")  # The name of a download.
    assert "ui/base.html" in named
    assert [name for name in named if not (ROOT / "templates" / name).is_file()] == []
