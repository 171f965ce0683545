"""Who changed what and when, with the values before and after."""
