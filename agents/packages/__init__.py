"""Packages for one thread: fetched on the host, cached once, and shown read-only to its commands."""
