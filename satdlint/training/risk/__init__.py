"""Fits and evaluates the default risk score."""
