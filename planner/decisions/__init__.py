"""From a plan to a decision: what-ifs, hand edits and approval."""
