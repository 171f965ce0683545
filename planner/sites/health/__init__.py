"""What is wrong or doubtful in a site's data, each finding with the record to mend."""
