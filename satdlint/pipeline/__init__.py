"""Reads source files, analyzes them and assembles the result of a check."""
