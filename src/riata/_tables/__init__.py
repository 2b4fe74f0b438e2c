"""Files and frames to typed columns to a design.

A source is `read` in batches, by the same code whatever its size, and `parse` gives their cells
values. The first pass merges each batch's profile to `learn` what every column means, which
`codings` records. Later passes, and predictions, `encode` the rows by those codings.
"""
