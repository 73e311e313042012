"""The built-in plugins. They use the public API alone, as any other plugin does."""
