"""The text of PDF, Word, PowerPoint, Excel and CSV files, in pages that can be cited."""
