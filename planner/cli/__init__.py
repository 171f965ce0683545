"""The `hallplan` command, and the entry points of the web server and the worker."""
