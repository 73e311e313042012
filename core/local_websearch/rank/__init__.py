"""Passages and score blending, shared by searching and reading."""
