"""Signing in to hosted MCP servers with OAuth, and keeping that sign-in alive."""
