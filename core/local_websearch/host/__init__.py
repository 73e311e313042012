"""Loads the plugins and builds the application from its parts."""
