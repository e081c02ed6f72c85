"""Fitting code that the default recipes and the papers' experiments share."""
