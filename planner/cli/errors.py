"""How a command refuses."""

BAD_INPUT = 2


class CommandError(Exception):
    """Its message goes to standard error, and the command exits with BAD_INPUT."""
