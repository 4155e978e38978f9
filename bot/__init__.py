"""The chat side: command line, platforms, inbox, engine and outbox."""
