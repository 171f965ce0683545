"""Pages that start a cluster study, or fit failure rates to an incident log."""
