"""Loads labelled comments and labelled versions."""
