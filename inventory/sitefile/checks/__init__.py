"""The checks that look at more than one value. Each takes a Draft and reports to it."""
