"""What keeps `threadcrew run` going: the queue, the lease, catching up, schedules and clean-up."""
