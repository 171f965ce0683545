"""Enter a plan into the inventory, mark it installed, or take it out again."""
