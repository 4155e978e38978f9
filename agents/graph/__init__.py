"""How a soul works: its loop, its prompt, its tools, and how souls call on each other."""
