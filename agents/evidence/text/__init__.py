"""Reading an answer's Markdown, and writing text that stays text."""
