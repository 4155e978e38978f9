"""Plain code that holds an answer against the thread's ledger."""
