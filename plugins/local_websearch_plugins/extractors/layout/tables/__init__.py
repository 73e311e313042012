"""Finds tables: by their rules where they have a grid, else by how their text lines up."""
