"""Errors that reach the user as one message, never as a traceback."""


class MizanError(Exception):
    """Something the user can mend. The message says what and how."""


class UsageError(MizanError):
    """The command cannot start as typed."""
