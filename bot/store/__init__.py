"""The database: its two kinds, its format, and one module for each subject that it holds."""
