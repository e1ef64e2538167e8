"""Directories of checksummed entries, with their locks and size limit. Nothing here knows the DSL."""

from .directory import Store

__all__ = ["Store"]
