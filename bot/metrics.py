"""What this process has done, for Prometheus."""

from prometheus_client import Counter, Histogram

TURNS = Counter("threadcrew_turns", "Messages dealt with, by how that ended", ["platform", "ending"])
SECONDS = Histogram(
    "threadcrew_answer_seconds",
    "From a message to its posted answer",
    buckets=(0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 900),
)
TOKENS = Counter("threadcrew_tokens", "Tokens in and out", ["soul", "model"])
DOLLARS = Counter("threadcrew_dollars", "Cost, where the provider gives it", ["soul", "model"])
UNDELIVERED = Counter("threadcrew_undelivered", "Posts that a platform refused for good", ["platform"])
