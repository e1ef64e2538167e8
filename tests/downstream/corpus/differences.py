"""Every program whose trace is not stock's. `comparing.Change` says what the gate proves of each kind."""

from .comparing import Change

DIFFERENCES: dict[str, Change] = {}
