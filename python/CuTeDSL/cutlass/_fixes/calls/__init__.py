"""Arguments and results of calls."""
