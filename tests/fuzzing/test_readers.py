from collections import Counter

import pytest

from tests.fuzzing.readers import case, outcome, readers

CASES = 60


@pytest.mark.parametrize("reader", readers())
def test_a_damaged_file_is_read_or_clearly_refused(reader):
    assert {outcome(reader, sound) for sound in readers()[reader][1]} == {"read"}
    tally = Counter(outcome(reader, case(reader, seed)) for seed in range(CASES))
    assert tally["read"] and tally["refused"]
