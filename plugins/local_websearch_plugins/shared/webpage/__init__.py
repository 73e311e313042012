"""What the readers of HTML share: the visible page, its metadata, and pieces of Markdown."""

MEDIA_TYPES = ("text/html", "application/xhtml+xml")
