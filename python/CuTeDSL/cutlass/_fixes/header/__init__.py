"""The C header that an export writes."""
