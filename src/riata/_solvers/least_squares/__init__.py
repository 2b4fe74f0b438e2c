"""Exact methods for squared loss with an L1 penalty or bounds."""
