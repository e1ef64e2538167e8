"""The C parameters of a compiled function and their text."""
