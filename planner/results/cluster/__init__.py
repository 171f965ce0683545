"""The pages that show a plan as a training cluster."""
