"""The only code that knows SQL: queries, pages, rests and the library."""
