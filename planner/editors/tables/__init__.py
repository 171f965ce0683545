"""Pages that list and edit every table of a site, derived from the schema."""
