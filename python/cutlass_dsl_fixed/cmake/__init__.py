"""The CMake package CutlassDslFixed. See docs/reference/c-interface.md."""
