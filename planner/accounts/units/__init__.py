"""Metric or US units on pages, as each user prefers. What is stored, and every file, keeps its own units."""
