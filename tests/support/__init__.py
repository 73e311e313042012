"""Servers and helpers that tests and evals share."""
