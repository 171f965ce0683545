"""Clone a scenario, and plan it with other budgets and ratings than the inventory has."""
