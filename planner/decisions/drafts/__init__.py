"""Edit a plan by hand, pin racks, and save the result as a new version."""
