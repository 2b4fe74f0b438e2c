"""Choosing alpha on held-out rows. `search` is the way in."""
