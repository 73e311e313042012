"""Deadlines, pacing and shared calls: the control of work in time."""
