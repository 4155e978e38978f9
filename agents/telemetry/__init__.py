"""OpenTelemetry spans for turns, model calls and tools. While they are off, this imports nothing of it."""
