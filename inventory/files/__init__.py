"""Sites as files: JSON, workbooks and CSV. Nothing here needs a database."""

from collections.abc import Callable, Sequence
from pathlib import Path

from inventory.files.model import Answers, Options, SourceFile
from inventory.files.reading import read_site
from inventory.files.sources import gather
from inventory.sitefile.fields import Document
from inventory.sitefile.validation import validate


def load_site(
    path: Path | str | Sequence[Path | str],
    answers: Answers | None = None,
    on_note: Callable[[str], object] | None = None,
) -> Document:
    """The validated site in a file, a folder or several files. Raises InvalidSite with every problem.

    `on_note` hears of all that was left out or assumed, also when the site is then refused.
    """
    files, options = from_paths(path, answers or {})
    reading = read_site(files, options)
    if on_note:
        for note in reading.remarks(options.answers):
            on_note(note)
    document = reading.checked_by(validate)
    if on_note and not reading.is_site_file:
        from inventory.lists.reconciling import reconcile, sentences

        for sentence in sentences(reconcile(reading, document)):
            on_note(sentence)
    return document


def from_paths(path: Path | str | Sequence[Path | str], answers: Answers) -> tuple[list[SourceFile], Options]:
    paths = [Path(path)] if isinstance(path, Path | str) else [Path(each) for each in path]
    folder = paths[0].resolve().name if len(paths) == 1 and paths[0].is_dir() else ""
    return gather(paths), Options(answers, site_name=folder)
