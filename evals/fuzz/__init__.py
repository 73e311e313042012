"""Feeds damaged input to the parsers that this project wrote."""
