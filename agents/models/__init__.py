"""The model providers, behind one call that retries, falls back and normalises the reply."""
