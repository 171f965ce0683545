"""Running an install: backup, restore, the doctor, and the status, history and account pages."""
