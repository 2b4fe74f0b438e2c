"""Files and frames to typed columns to a design.

A source is read in batches, by the same code whatever its size. The first pass merges each batch's
profile and concludes what every column means; later passes, and predictions, apply those codings.
"""
