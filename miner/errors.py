"""Errors that users can act on."""


class MinerError(Exception):
    """The command cannot go on. The message is one line: the cause, then the remedy."""
