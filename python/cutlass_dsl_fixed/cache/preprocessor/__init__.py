"""The stored output of the DSL's preprocessor."""
