"""The tools, with their arguments and replies, and the protocols that carry them."""
