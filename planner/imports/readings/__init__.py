"""Meter exports on their way to a site."""
