"""Puts questions to the optimizer and reads its answers. Needs no database."""
