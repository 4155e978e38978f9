"""What this process has done, for Prometheus."""

from prometheus_client import Counter, Gauge, Histogram

TURNS = Counter("threadcrew_turns", "Messages dealt with, by how that ended", ["platform", "ending"])
SECONDS = Histogram(
    "threadcrew_answer_seconds",
    "From a message to its posted answer",
    buckets=(0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 900),
)
TOKENS = Counter("threadcrew_tokens", "Tokens in and out", ["soul", "model"])
DOLLARS = Counter(
    "threadcrew_dollars", "Cost, as the provider gives it or estimated from its prices", ["soul", "model"]
)
UNDELIVERED = Counter("threadcrew_undelivered", "Posts that a platform refused for good", ["platform"])
RUNNING = Gauge("threadcrew_turns_running", "Turns in this process")
UP = Gauge("threadcrew_up", "Whether a socket or the database is up", ["part"])
