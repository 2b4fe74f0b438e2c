"""Curves and pairs: their terms, the evidence for them, and the search of `--flexible`."""
