"""The direct level: a record of all that a trace ran and could read leads to its entry with no trace.

fingerprint.py describes values, and steps.py the inputs that a trace meets on its way. recorder.py notes those steps
during a trace, and lookup.py takes them again in its place. docs/internals/direct.md has the rules.
"""


class NotFingerprintable(Exception):
    """The function must be traced. The text says why."""
