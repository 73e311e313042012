"""Edits of the parsed page that turn what it says by style, script or picture into plain markup."""
