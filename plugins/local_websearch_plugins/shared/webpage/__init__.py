"""What the HTML extractors share: the visible page, its metadata, and pieces of Markdown."""

MEDIA_TYPES = ("text/html", "application/xhtml+xml")
