"""A site's Meters pages: measured against stated load, and the import of readings."""
