"""Reading and editing traced and compiled programs."""
