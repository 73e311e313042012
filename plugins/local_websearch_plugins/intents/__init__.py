"""Intent classifiers for the `auto` strategy."""
