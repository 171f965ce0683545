"""Sites as files: JSON, workbooks and CSV. Nothing here needs a database."""
