"""The rows of the language table."""
