"""Changes to the positions that someone selects on a floor plan."""
