import json
import re

import pytest

from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from optimizer.jobs import plan_site, review_plan
from tests.inventory.references import DOCS, PAGES, current_text


@pytest.mark.parametrize("page", PAGES)
def test_the_reference_is_in_step_with_the_code(page):
    assert (DOCS / page).read_text(encoding="utf-8") == current_text(page), "run python -m tests.inventory.references"


def test_the_example_plan_is_a_best_plan_of_the_example_site():
    text = (DOCS / "site-format.md").read_text(encoding="utf-8")
    site, plan = map(json.loads, re.findall(r"```json\n(.*?)```", text, re.DOTALL))
    document = resolve(validate(site))
    assert review_plan(document, plan)["faults"] == []
    assert plan_site(document, time_limit=20)["gpus"] == plan["gpus"]
