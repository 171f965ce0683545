"""Stored scenarios."""
