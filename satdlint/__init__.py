"""A linter for self-admitted technical debt and fault-prone files in JVM projects."""

__version__ = "0.3.0"
