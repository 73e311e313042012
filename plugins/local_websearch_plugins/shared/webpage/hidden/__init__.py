"""Finds and removes the text that a person would never see. `removal` is its entry."""
