"""Loads a stored site into an Edit, changes that in memory, and writes the difference back."""
