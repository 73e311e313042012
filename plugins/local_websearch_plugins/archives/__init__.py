"""Large read-only files that are searched where they lie."""
