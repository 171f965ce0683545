"""A plan as files: the workbook, CSV, NetBox, Slurm and the plan file. Needs no database."""
