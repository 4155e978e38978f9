"""A thread's pull request: what is proposed, its approval, the push, and what people say about it."""
