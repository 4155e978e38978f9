"""The chat index: recall, the cost of a search at scale, and small talk during a backfill."""
