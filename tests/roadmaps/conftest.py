from tests.decisions.conftest import planned  # noqa: F401
from tests.runs.conftest import work  # noqa: F401
