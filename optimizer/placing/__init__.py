"""Places racks without a solver: first fit, the ledger of room that is left, and tidying."""
