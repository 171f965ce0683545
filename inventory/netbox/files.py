"""NetBox's files as a source for the import pipeline."""

from collections.abc import Sequence

from inventory.files.model import Answers, Reading, SourceFile
from inventory.netbox.conversion import convert
from inventory.netbox.draft import Draft
from inventory.netbox.formats import Export, format_of
from inventory.sitefile.problems import InvalidSite


def recognises(files: Sequence[SourceFile]) -> bool:
    return any(map(format_of, files))


def read(files: Sequence[SourceFile], answers: Answers) -> Reading:
    """The document is not validated yet, and is None if there are problems."""
    reading = Reading(kind="NetBox export")
    draft, export = Draft(reading, answers), Export(reading.problems, reading.notes)
    for file in files:
        try:
            if file_format := format_of(file):
                export.add(file, file_format)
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
