"""The curves, cycles and pairs of a flexible model as a reader meets them: sizes and words."""
