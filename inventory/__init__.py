"""Records what exists: sites, racks, hardware, and the files that describe them. Internal."""
