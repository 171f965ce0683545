"""Solves a problem goal by goal, with first fit, the model and the search, and checks the result."""
