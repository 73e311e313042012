"""Chooses a page's main content. `pipeline` runs `measures`, `features`, `model`, `selection`."""
