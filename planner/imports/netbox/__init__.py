"""The pages and routes that pull a site from a running NetBox."""
