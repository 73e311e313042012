"""Trains the `blocks` extractor's model, and measures the extractor."""
