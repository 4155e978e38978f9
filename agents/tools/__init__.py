"""The tools that souls can name."""
