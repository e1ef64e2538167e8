"""Fixes for the CuTe DSL: one directory for each topic, and in it one module or package for each fix.

docs/internals/contributing.md shows how to add one.
Where several fixes meet at one function of upstream's, compile.py or export.py wraps it and lists their steps.
Importing a module here changes nothing, and does not import the DSL.
"""
