"""Where the compile cache meets the DSL."""
