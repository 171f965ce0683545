"""Pages that change a site or a scenario."""
