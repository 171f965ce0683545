"""Files in and out of stored sites: the upload page, its background work, and the REST routes."""
