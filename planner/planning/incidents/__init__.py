"""Fits failure rates to an incident log."""
