"""The team: souls, their graphs, tools, evidence, sandbox and models."""
