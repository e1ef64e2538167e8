"""The direct level: a second key, made from all that a function can reach, leads to its entry with no trace."""


class NotFingerprintable(Exception):
    """The function must be traced. The text says why."""
