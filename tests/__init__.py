"""The test suite. It mirrors the source; `end_to_end` goes through the installed command."""
