"""Finds the technical debt that comments admit to."""
