"""Search and page reading."""
