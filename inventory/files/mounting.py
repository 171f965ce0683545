"""Which of its units a device's position names. Tools differ, and a header such as `U` does not say."""

from inventory.files.model import Answers, Question, Reading, refuse
from inventory.sitefile.problems import problem_at
from inventory.sitefile.schema import DEVICES

LOWEST, HIGHEST = "lowest-numbered unit", "highest-numbered unit"
QUESTION = Question(
    "device_position",
    "A device's position is its",
    LOWEST,
    "A 2U server in units 10 and 11 is at 10 by its lowest, and at 11 by its highest.",
    choices=(LOWEST, HIGHEST),
)


def settle_device_positions(reading: Reading, answers: Answers) -> None:
    """Our own header, `position_u`, always means the lowest."""
    titles = {
        sheet.title
        for sheet in reading.sheets
        for column in sheet.columns
        if sheet.table == DEVICES.name and column.field == "position_u" != column.header and column.samples
    }
    if not titles:
        return
    reading.questions.append(QUESTION)
    answer = answers.get(QUESTION.key, LOWEST)
    if answer not in QUESTION.choices:
        refuse(None, f"'{answer}' does not say what a device's position is.", f"Answer '{LOWEST}' or '{HIGHEST}'.")
    if answer == HIGHEST:
        loose = [
            sheet.title in titles
            for sheet in reading.sheets
            if sheet.table == DEVICES.name
            for _ in range(sheet.records)
        ]
        _lower(reading, [index for index, is_loose in enumerate(loose) if is_loose])


def _lower(reading: Reading, indexes: list[int]) -> None:
    heights = {kind.get("name"): kind.get("height_u") for kind in reading.document.get("device_types", [])}
    for index in indexes:
        device = reading.document[DEVICES.name][index]
        if device.get("position_u") is None:
            continue
        height = heights.get(device.get("device_type")) if device.get("height_u") is None else device["height_u"]
        if height is None:
            message = "Its lowest unit cannot be worked out without its height."
            problem = problem_at(DEVICES, index, device, "position_u", message, "Give its height, or its type's.")
            reading.problems.append(reading.locate(problem))
        else:
            device["position_u"] -= max(height - 1, 0)
