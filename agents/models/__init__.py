"""The model providers, behind one call that retries, falls back and tidies the reply."""
