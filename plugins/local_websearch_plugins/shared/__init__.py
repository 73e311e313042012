"""What built-in plugins of different kinds have in common. It is no part of the plugin API."""
