"""Arrays, sparse matrices and frames of numbers, in this process or in pieces elsewhere."""
