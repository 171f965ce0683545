"""Joins the inventory and the optimizer: scenarios, runs, pages, REST and the command line.

Only `planner.api` is a supported Python interface.
"""
