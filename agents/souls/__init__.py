"""Reading and checking SOUL.md files."""
