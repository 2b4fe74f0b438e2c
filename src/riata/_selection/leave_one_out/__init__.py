"""Holding out each row in turn, for far less than a fit each."""
