"""Runs: a question, the input that it was asked of, and its answer."""
