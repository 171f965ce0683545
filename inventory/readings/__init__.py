"""Meter exports to each rack's 15-minute demand."""
