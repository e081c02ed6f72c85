"""Scores how fault-prone a file is."""
