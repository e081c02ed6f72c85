"""Fits, adapts and scores the impact model."""
