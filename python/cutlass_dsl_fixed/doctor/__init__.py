"""`cutlass-dsl-fixed doctor`: what is wrong with an install, and the command that repairs it."""
