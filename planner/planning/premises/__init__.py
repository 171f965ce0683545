"""What a plan rests on: the figures that are assumed, the warnings about its site, and whether they decide it."""
