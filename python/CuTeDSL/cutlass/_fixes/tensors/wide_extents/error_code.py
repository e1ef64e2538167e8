"""The status that a guarded host function returns. CUDA's own end at 10000, and stored objects hold this one."""

DOES_NOT_FIT = 20032
