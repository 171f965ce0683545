"""NetBox's files as a source for the import pipeline."""

from collections.abc import Mapping, Sequence
from typing import Any

from inventory.files.model import Answers, Reading, SourceFile
from inventory.netbox.conversion import convert
from inventory.netbox.draft import Draft
from inventory.netbox.formats import Export, format_of
from inventory.sitefile.problems import InvalidSite


def recognises(files: Sequence[SourceFile]) -> bool:
    return any(map(format_of, files))


def read(files: Sequence[SourceFile], answers: Answers, stored_site: Mapping[str, Any] | None = None) -> Reading:
    """The document is not validated yet, and is None if there are problems.

    `stored_site` holds the extra fields of the site that is being updated. Its last answers become the defaults.
    """
    reading = Reading(kind="NetBox export")
    draft, export = (
        Draft(reading, answers, stored_site),
        Export(reading.problems, reading.notes),
    )
    for file in files:
        try:
            if file_format := format_of(file):
                export.add(file, file_format)
            elif not file.data.strip():
                draft.fault("The file is empty.", "Export it from NetBox again, or leave it out.", file=file.name)
            elif file.suffix != ".txt":
                remedy = "Leave it out, or import it on its own afterwards. NetBox must export in English or German."
                draft.fault("The other files are NetBox's, and this is none of its lists.", remedy, file=file.name)
        except InvalidSite as error:
            reading.problems += error.problems
    export.check_complete()
    if not reading.problems:
        convert(draft, export)
        draft.note_unasked()
    if not reading.problems:
        reading.document = draft.document
    return reading
