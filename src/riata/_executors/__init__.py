"""Where a function of the pieces of the data runs."""
