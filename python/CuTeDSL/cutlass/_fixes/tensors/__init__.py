"""Tensors, pointers and layouts."""
