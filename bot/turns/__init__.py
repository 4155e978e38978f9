"""From a message to an outcome: who is answered, and how a turn runs."""
