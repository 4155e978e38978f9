"""The team's repositories: their mirrors on the host, and each thread's checkout of one."""
