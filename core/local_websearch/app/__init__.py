"""Loads the plugins, and builds every part of a server or a command."""
