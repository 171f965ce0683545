"""Turns a checked plan into the plan document: figures, limits and reasons."""
