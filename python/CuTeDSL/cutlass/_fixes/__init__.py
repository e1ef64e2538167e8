"""Fixes for the CuTe DSL: one module a fix, and the helpers that they share.

A fix is a decorator that takes a function of the DSL and returns its replacement. Importing one does nothing.
"""

__version__ = "0.1.0"
