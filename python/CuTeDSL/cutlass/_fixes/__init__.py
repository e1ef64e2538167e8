"""Fixes for the CuTe DSL: one folder a topic, one module a fix, and the helpers that they share.

A fix is a decorator that takes a function of the DSL and returns its replacement. Importing one does nothing.
"""

__version__ = "0.3.0"
