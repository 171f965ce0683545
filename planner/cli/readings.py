"""`hallplan plan --readings`."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from inventory.sitefile.fields import Document
from inventory.sitefile.problems import InvalidSite
from planner.cli.arguments import print_note
from planner.cli.errors import CommandError

# Leads the key of an answer about readings, as the site's own files may raise the same question.
PREFIX = "readings:"


def resolve_with_files(site: Document, paths: Sequence[Path], answers: Mapping[str, str]) -> Document:
    from inventory.readings.reading import read_readings
    from planner.planning.metered import resolve_metered

    own = {key.removeprefix(PREFIX): value for key, value in answers.items() if key.startswith(PREFIX)}
    with ExitStack() as stack:
        try:
            files = [(path.name, stack.enter_context(path.open("rb"))) for path in paths]
        except OSError as error:
            raise CommandError(f"{error.filename}: it cannot be read: {error.strerror}.") from error
        if not all(stream.seekable() for _, stream in files):
            raise CommandError("--readings takes files, and not a pipe.")
        found = read_readings(files, site, own)
    if found.problems:
        raise CommandError(str(InvalidSite(found.problems)).replace("answer key: ", f"answer key: {PREFIX}"))
    print_note(f"{found.rows_read:,} readings give the demand of {len(found.demands):,} racks.")
    for remark in found.remarks(own):
        print_note(type(remark)(remark.replace("answer key: ", f"answer key: {PREFIX}")))
    return resolve_metered(site, found.demands, found.coarse)
