"""The first pass: from the counts of a table's cells to what each column means."""
