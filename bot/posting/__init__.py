"""What a thread is shown: a turn's progress, and its outcome by way of the outbox."""
