"""Sites as files: JSON, workbooks and CSV. Nothing here needs a database."""

from collections.abc import Sequence
from pathlib import Path

from inventory.files.model import Answers
from inventory.files.reading import read_site
from inventory.files.sources import gather
from inventory.sitefile.fields import Document
from inventory.sitefile.problems import InvalidSite


def load_site(path: Path | str | Sequence[Path | str], answers: Answers | None = None) -> Document:
    """The validated site in a file, a folder or several files. Raises InvalidSite with every problem."""
    paths = [path] if isinstance(path, Path | str) else path
    reading = read_site(gather(map(Path, paths)), answers)
    if reading.problems:
        raise InvalidSite(reading.problems)
    return reading.document
