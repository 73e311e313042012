"""Extractors: bytes of one media type to Markdown."""
