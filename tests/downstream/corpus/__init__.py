"""Real programs, and the gate that holds their traces to stock's. `python -m corpus --help` tells how to run it."""
