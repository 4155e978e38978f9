"""One adapter for each place where people talk to the team."""
