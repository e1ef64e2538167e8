"""The C parameters of a compiled function as data, and their text."""
