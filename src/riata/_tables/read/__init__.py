"""Files and frames as pieces of rows, which can be read in batches any number of times."""
