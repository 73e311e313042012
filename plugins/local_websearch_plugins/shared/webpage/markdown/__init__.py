"""The one Markdown writer. `writer` is its entry."""
