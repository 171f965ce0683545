"""Running an install: its workers and queues, its health, and its backups."""
