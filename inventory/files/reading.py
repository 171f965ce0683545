"""The one way in: any files to a checked site, or to all that is wrong with them."""

from collections.abc import Sequence

from inventory.files.jsonfile import read_json
from inventory.files.model import Answers, Reading, SourceFile
from inventory.files.sources import unpack
from inventory.sitefile.problems import InvalidSite


def read_site(files: Sequence[SourceFile], answers: Answers | None = None) -> Reading:
    from inventory.sitefile.validation import validate

    try:
        reading = read_json(unpack(files)[0])
    except InvalidSite as error:
        return Reading(problems=error.problems)
    try:
        reading.document = validate(reading.document)
    except InvalidSite as error:
        reading.problems += error.problems
    return reading
