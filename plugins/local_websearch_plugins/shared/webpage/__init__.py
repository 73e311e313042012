"""What the readers of HTML share.

`page` parses a page, takes out what is `hidden`, and has `rewrite` put into plain markup what the
page says by other means. `layout` flattens the result, and `markdown` writes it.
"""

MEDIA_TYPES = ("text/html", "application/xhtml+xml")
