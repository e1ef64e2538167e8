"""Passing the scalars of a plain call in the types that were compiled."""
