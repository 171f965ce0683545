"""A plan as a training cluster: its pages, files, sheets and REST routes."""
