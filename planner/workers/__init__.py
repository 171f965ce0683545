"""Queues, heartbeats and child processes. The app's label is `operations`, as backups record it."""
