"""Search providers, one engine a file."""
