"""Requests to place racks, and holds on their options."""
