"""One shared Chromium, whose only way out is a gateway that applies the guard."""
