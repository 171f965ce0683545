"""Finds, proves and explains rack layouts. Plain Python: no Django, no sibling package. Internal."""
