"""The planning rules as a PuLP model."""
