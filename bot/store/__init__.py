"""One module for each subject that the database holds."""
