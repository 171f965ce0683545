"""The meter readings that a site keeps."""
