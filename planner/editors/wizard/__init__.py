"""Generates a site, or more halls for one, from a few figures."""
