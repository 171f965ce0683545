"""The pages that create, edit and delete a scenario."""
