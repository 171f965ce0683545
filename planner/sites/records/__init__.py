"""REST CRUD for sites, scenarios and every table of the inventory, in the vocabulary of the site file."""
