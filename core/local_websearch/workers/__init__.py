"""Child processes, for work that must be able to end: parsing, and running models."""
