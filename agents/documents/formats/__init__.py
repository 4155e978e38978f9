"""One reader for each format. Only the worker process imports these."""
