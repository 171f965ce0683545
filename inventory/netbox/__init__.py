"""Reads what NetBox knows of a site, asks for the rest, and makes a site document. Needs no database."""
