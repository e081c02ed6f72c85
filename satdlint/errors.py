"""The error that users see, and the exit statuses."""

EXIT_OK = 0
EXIT_GATE = 1
EXIT_ERROR = 2
EXIT_INTERRUPTED = 130


class SatdlintError(Exception):
    """An error that the user can fix. Its message is one line: the cause and any remedy."""
