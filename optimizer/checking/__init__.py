"""Checks a plan against every rule by plain arithmetic. Uses no solver, model, search or ledger."""
