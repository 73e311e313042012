"""Adds sources to the store and searches the pages in it."""
