"""Searches any integer program whose columns lie in groups of positions. It knows nothing of racks."""
