"""Renderers: browsers that run a page's scripts."""
