"""Quality and speed measurements. Each is one command that prints a table."""
