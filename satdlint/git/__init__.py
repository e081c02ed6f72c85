"""Reads diffs, blobs and history from Git."""
