"""NetBox's and Nautobot's files as a source for the import pipeline."""

from collections.abc import Mapping, Sequence
from typing import Any

from inventory.files.model import Answers, Reading, SourceFile
from inventory.netbox.builder import NetBoxBuilder
from inventory.netbox.conversion import KEYS, convert
from inventory.netbox.formats import Export, format_of, is_named_as_an_export
from inventory.sitefile.problems import InvalidSite


def recognises(files: Sequence[SourceFile]) -> bool:
    return any(map(format_of, files)) or all(map(is_named_as_an_export, files))


def read(files: Sequence[SourceFile], answers: Answers, stored_site: Mapping[str, Any] | None = None) -> Reading:
    """The document is not validated yet, and is None if there are problems.

    `stored_site` holds the extra fields of the site that is being updated. Its last answers become the defaults.
    """
    reading = Reading(kind="NetBox export")
    builder = NetBoxBuilder(reading, answers, stored_site)
    builder.accept("encoding", *KEYS)
    export = Export(builder, answers.get("encoding", ""))
    for file in files:
        try:
            export.add(file)
        except InvalidSite as error:
            reading.problems += error.problems
    export.finish()
    if export.is_nautobot:
        reading.kind = "Nautobot export"
    if not reading.problems:
        convert(builder, export)
    builder.finish()
    if reading.problems:
        builder.accept(*answers)  # Their questions may not have been reached.
    else:
        reading.document = builder.document
    return reading
