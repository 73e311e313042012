"""The only code that knows fastembed and the hub: download, load, unload."""
