"""Rebuilds everything in models/ that is trained: `python -m training`."""
