"""Users, roles, tokens, single sign-on and preferences. Their pages are in planner.operations.accounts."""
