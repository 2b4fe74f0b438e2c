"""Exact methods for squared loss with an L2 penalty alone, which is a linear system."""
