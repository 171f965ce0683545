"""The site as given, in exact amounts: the problem, the kinds of limit, and the site with a plan carried out."""
