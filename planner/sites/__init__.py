"""Stored sites: the one write path, scenarios, health checks and REST CRUD."""
