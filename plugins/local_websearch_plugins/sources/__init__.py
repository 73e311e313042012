"""The kinds of library source."""
