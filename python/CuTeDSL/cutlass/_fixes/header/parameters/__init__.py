"""Two fixes that declare the header's parameters by their description."""

FIXES = ("header_layout", "header_syntax")
