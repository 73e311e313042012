"""Inspectors: what stands in front of a page."""
