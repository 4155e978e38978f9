"""From a message to its answer: who is answered, how a turn runs, and how its outcome is posted."""
