"""Loads that are each within the limits, and what their sum does to everyone else."""
