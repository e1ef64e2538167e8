"""Generating C: the header, the checks of a call, and the dispatcher that picks an image for the device."""
