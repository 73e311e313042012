"""Fetching: from an address to a stored page, and from that to what a reply shows."""
