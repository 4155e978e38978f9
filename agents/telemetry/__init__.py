"""OpenTelemetry spans for turns, model calls and tools. While they are off, nothing of OpenTelemetry is imported."""
