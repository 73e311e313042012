"""What plugins build on. Import these names from `local_websearch` itself."""
