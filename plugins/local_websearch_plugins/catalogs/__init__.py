"""Services that offer library sources by name."""
