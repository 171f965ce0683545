"""One module for each subcommand of `hallplan`."""
