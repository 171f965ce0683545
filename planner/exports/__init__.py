"""A plan as the document that an installer works from. Imports no Django, so the command line needs no database."""
