"""Fits and evaluates the default debt detector."""
