"""Selects comments for a team to label. Does not require the `train` extra."""
