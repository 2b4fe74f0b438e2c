"""Cells to values: numbers, dates, durations and levels, as people write them."""
