"""Translators for cross-lingual search."""
