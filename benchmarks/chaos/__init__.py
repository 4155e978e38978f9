"""Kills, outages and failing APIs, against the promise that each question gets exactly one answer."""
