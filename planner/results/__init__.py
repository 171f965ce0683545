"""Pages that show a site or a plan."""
